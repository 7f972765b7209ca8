export const taGroupName = (tag: string): string => `${tag}-tas`;
export const teamGroupName = (tag: string, team: string): string => `${tag}-team-${team}`;

/** Stands in for the tag of a course whose extensions outlast the tag's reuse. No tag has a dot. */
export const formerTag = (tag: string, courseId: number): string => `${tag}.${courseId}`;

/** Not the bare login, as is usual: a student called `admin` or `sudo` would be in the group that sudoers trusts. */
export const ownGroupName = (login: string): string => `${login}.user`;
