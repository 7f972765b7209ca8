/** One directory, as a driver sees it. */
export interface Target {
  /** A number that no other directory has, for a project or a quota group. */
  projectId: number;
  path: string;
  /** The owner of a home or scratch directory. Null for a shared one. */
  uid: number | null;
  /** Null is no limit. */
  bytes: number | null;
}

/** Sets limits on one filesystem. Each call takes many directories, since starting a program is what costs time. */
export interface QuotaDriver {
  name: string;
  /** Why a user could write past a limit here. Null where limits are hard. */
  caveat: string | null;
  /** Makes the directories, where plain ones could not be limited. Some may be there already. */
  make?(targets: Target[]): Promise<void>;
  /** Takes on directories that may already hold files. */
  enrol?(targets: Target[]): Promise<void>;
  /** Returns the project ids of those whose limit the filesystem now has. */
  limit(targets: Target[]): Promise<Set<number>>;
  /** Bytes by project id, from the filesystem's own accounting. Whatever is left out gets measured. */
  usage?(targets: Target[]): Promise<Map<number, number>>;
  /** Forgets directories that have been deleted. */
  release?(targets: Target[]): Promise<void>;
}

/** Sets no limit. Usage is measured, and those over their quota are refused batch jobs. */
export const measuredDriver = (caveat: string): QuotaDriver => ({
  name: 'measured',
  caveat,
  limit: async () => new Set(),
});
