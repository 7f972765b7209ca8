import { usageOperations } from './storage/usage.ts';

export const storageOperations = { ...usageOperations };
export type StorageApi = typeof storageOperations;
