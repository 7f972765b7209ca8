import type { Generated, Kysely } from 'kysely';
import type { QuotaStanding } from '#api/events.ts';
import type { Loss } from '#api/storage/sweeps.ts';
import type { DirectoryView } from '#api/storage/usage.ts';
import type { Area } from '#policy/layout.ts';
import type { StateTables } from '#policy/state.ts';
import type { OutboxTable } from '#shared/events/outbox.ts';
import type { WatchedFile } from './sweeps/keep-alive.ts';

/** Where a directory is, and what that means. */
export interface Position {
  /** The area's root that it lies under, which is a former one if it could not follow a change of path. */
  root: string;
  path: string;
  state: DirectoryView['state'];
}

export interface Directory extends Position {
  /** Follows from the owner: see `directoryId`. */
  id: number;
  area: Area;
  personId: number | null;
  courseId: number | null;
  teamId: number | null;
  custody: DirectoryView['custody'];
  /** A rename that was about to happen when this was stored. Whether `path` still exists tells whether it did. */
  move: Position | null;
  /** Symbolic links that Bursar made to it, so that both its old and its new path work. */
  links: string[];
  needsAcl: boolean;
  quotaBytes: number | null;
  /** The driver that has taken the directory on, and the limit that it was last given. */
  quotaDriver: string | null;
  limitBytes: number | null;
  enforced: boolean;
  endsAt: Date | null;
  /** Whether a course's end or an erasure accounts for `endsAt`, as opposed to a removal. */
  isExplained: boolean;
  setAsideAt: Date | null;
  /** An admin has agreed to its deletion after a halt. */
  isConfirmed: boolean;
  hold: string | null;
  problem: string | null;
}

export interface Usage {
  directoryId: number;
  usedBytes: number;
  measuredAt: Date;
  /** How long measuring took, which decides how soon it is worth doing again. */
  costMs: number | null;
}

export interface Forecast {
  directoryId: number;
  sweepAt: Date;
  measuredAt: Date;
  costMs: number;
  loss: Loss;
}

export interface KnownVolume {
  root: string;
  area: Area;
  mountPoint: string;
  /** What Bursar wrote on the volume to know it again. Null until it has made a directory there. */
  marker: string | null;
}

export interface Sweep {
  id: Generated<number>;
  state: 'running' | 'done' | 'failed';
  dryRun: boolean;
  nightly: boolean;
  /** Ages count back from here, also after a restart. */
  startedAt: Date;
  endedAt: Date | null;
  users: number;
  /** Progress, counted as records are written. */
  usersDone: Generated<number>;
  usersWithProblems: Generated<number>;
  deletedFiles: Generated<number>;
  freedBytes: Generated<number>;
  error: string | null;
}

export interface SweepRecord extends Omit<Loss, 'changedBefore'> {
  sweepId: number;
  personId: number;
  changedBefore: Date | null;
  /** False while the tier is fixed and the deleting is under way. */
  isDone: boolean;
  problem: string | null;
}

export interface Watch {
  personId: number;
  seenAt: Date;
  files: WatchedFile[];
  isSuspected: boolean;
}

export interface ClockReading {
  bootId: string;
  at: Date;
  uptimeSeconds: number;
}

export interface Tables extends StateTables {
  outbox: OutboxTable;
  directory: Directory;
  /** Directories to compare with what should exist, in order. */
  dirty: { id: Generated<number>; directoryId: number };
  usage: Usage;
  forecast: Forecast;
  quotaException: { directoryId: number; quotaBytes: number; endsAt: Date | null };
  standing: Omit<QuotaStanding, 'version'>;
  volume: KnownVolume;
  sweep: Sweep;
  sweepRecord: SweepRecord;
  /** One row: the schedule in force, and when its next sweep is due. */
  schedule: { id: 1; pattern: string; timezone: string; dueAt: Date };
  watch: Watch;
  clockReading: ClockReading;
}

export type Db = Kysely<Tables>;
