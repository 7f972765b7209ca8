export const webNotes = async (_url: string, _adminToken: string): Promise<string[]> => [];
