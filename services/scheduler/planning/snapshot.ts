import type { Priority } from '#policy/site/job-types.ts';
import type { PerUser, Pool } from '#policy/site/pools.ts';
import type { Demand } from './fit.ts';

/** A job as the planner sees it. It knows a job's limit, and never how long it will really run. */
export interface QueuedJob extends Demand {
  id: string;
  personId: number;
  teamId: number | null;
  courseId: number;
  pool: string;
  priority: Priority;
  /** Null is any. */
  gpuModels: readonly string[] | null;
  limitMs: number;
  graceMs: number;
  submittedAtMs: number;
  perUser: PerUser;
}

export interface RunningJob extends QueuedJob {
  node: string;
  gpuSlots: readonly number[];
  startedAtMs: number;
  /** It has been told to stop, so its place is about to be free. */
  isStopping: boolean;
  yieldsTo: string | null;
}

export interface Snapshot {
  nowMs: number;
  pools: readonly Pool[];
  /** In order of submission. */
  waiting: readonly QueuedJob[];
  running: readonly RunningJob[];
}

export interface Wait {
  reason: string;
  /** In its pool's queue, from 1. */
  position: number;
  expectedStartMs: number | null;
}

export interface Plan {
  starts: { jobId: string; node: string; gpuSlots: number[] }[];
  preemptions: { victimId: string; forJobId: string }[];
  waits: Map<string, Wait>;
}

/** Part or all of a node, set aside for a while. */
export interface Hold {
  node: string;
  startsAtMs: number;
  endsAtMs: number;
  /** What is kept for which course. Null is maintenance, which keeps the whole node from everyone. */
  seats: { courseId: number; amount: Demand } | null;
}
