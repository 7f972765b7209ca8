import type { Priority } from '#policy/site/job-types.ts';
import type { PerUser, Pool } from '#policy/site/pools.ts';
import type { Backlog } from './backlog.ts';
import type { Demand } from './fit.ts';

/** A job as the planner sees it. It knows a job's limit, and never how long it will really run. */
export interface QueuedJob extends Demand {
  id: string;
  /** With `task`, its place in the order of arrival. */
  number: number;
  task: number;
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

export interface RunningJob {
  job: QueuedJob;
  node: string;
  gpuSlots: readonly number[];
  startedAtMs: number;
  /** It has been told to stop, so its place is about to be free. */
  isStopping: boolean;
  /** The job that it is making room for. */
  yieldsTo: string | null;
}

/** Part or all of a node, set aside for a while. */
export interface Hold {
  node: string;
  startsAtMs: number;
  endsAtMs: number;
  /** What is kept for which course. Null is maintenance, which keeps the whole node from everyone. */
  seats: { courseId: number; amount: Demand } | null;
}

export interface Snapshot {
  nowMs: number;
  pools: readonly Pool[];
  /** The names of drained and failed nodes. */
  outOfService: ReadonlySet<string>;
  /** By node, the earliest first. */
  holds: ReadonlyMap<string, readonly Hold[]>;
  waiting: Backlog;
  /** Those on nodes that the site no longer has included: they still count against their owners. */
  running: readonly RunningJob[];
  /** The previous plan's. */
  promises: Plan['promises'];
}

export interface Plan {
  starts: { jobId: string; node: string; gpuSlots: number[] }[];
  preemptions: { victimId: string; forJobId: string }[];
  /** The node on which room is being made for each of these waiting jobs. */
  promises: ReadonlyMap<string, string>;
}

export interface Wait {
  reason: string;
  /** In its pool's queue, from 1. */
  position: number;
  /** If every job ahead runs to its limit and nothing else arrives. Null if no node in service can run it. */
  expectedStartMs: number | null;
}

/** A job put together by spreading gets a hidden class of its own, which makes a pass several times slower. */
export function uniform(job: QueuedJob): QueuedJob {
  const { id, number, task, personId, teamId, courseId, pool, priority, cpus, memoryBytes, gpus } = job;
  const { gpuModels, limitMs, graceMs, submittedAtMs, perUser } = job;
  return {
    id,
    number,
    task,
    personId,
    teamId,
    courseId,
    pool,
    priority,
    cpus,
    memoryBytes,
    gpus,
    gpuModels,
    limitMs,
    graceMs,
    submittedAtMs,
    perUser,
  };
}

export const byArrival = (a: QueuedJob, b: QueuedJob): number => a.number - b.number || a.task - b.task;

/** A run past its limit is being ended, but has not ended yet. */
export const endOf = ({ job, startedAtMs }: RunningJob, nowMs: number): number =>
  Math.max(startedAtMs + job.limitMs, nowMs + 1);
