import type { Generated, Kysely, Selectable } from 'kysely';
import type { QuotaStanding } from '#api/events.ts';
import type { JobState, RunOutcome } from '#api/scheduler/jobs.ts';
import type { Resources } from '#policy/resources.ts';
import type { Priority } from '#policy/site/job-types.ts';
import type { StateTables } from '#policy/state.ts';
import type { OutboxTable } from '#shared/events/outbox.ts';
import type { CapacityTables } from './capacity/tables.ts';
import type { EngineTables } from './engines/tables.ts';
import type { LedgerTables } from './ledger/tables.ts';

/** What a job runs. The tasks of an array share one. */
interface SubmissionTable {
  number: number;
  command: string[] | null;
  script: string | null;
  workdir: string | null;
  /** Secret: never returned or logged, and erased when the last task ends. */
  env: Record<string, string> | null;
  wantsPort: boolean;
  requestId: string;
}

interface JobTable {
  /** `NUMBER`, or `NUMBER_TASK` in an array. */
  id: string;
  number: number;
  task: number | null;
  /** Rises with every change, in commit order: `revision > n` finds all that changed since. */
  revision: Generated<number>;
  /** The engine's own id for the job, where it has one. */
  engineId: string | null;
  name: string | null;
  personId: number;
  memberId: number;
  courseId: number;
  teamId: number | null;
  budgetId: number;
  account: string;
  jobType: string;
  pool: string;
  priority: Priority;
  resources: Resources;
  timeLimitSeconds: number;
  /** A reservation's `maxRuntime`, if one was in force when the job was accepted. */
  exceptedRuntimeSeconds: number | null;
  graceSeconds: number;
  heldSeconds: number;
  state: JobState;
  reason: string | null;
  exitCode: number | null;
  /** Set while the engine is to stop the current run; it becomes the run's outcome. */
  stopRequest: 'cancelled' | 'preempted' | 'lost' | null;
  /** The job that a preemption is making room for. */
  yieldsTo: string | null;
  /** Runs begun so far, so also the number of the current one. */
  runCount: number;
  lostCount: number;
  /** The current run. Null while the job waits and after it has ended. */
  run: CurrentRun | null;
  submittedAt: Date;
  endedAt: Date | null;
}

export interface CurrentRun {
  node: string;
  /** Which of the node's GPUs, counted from 0. */
  gpuSlots: number[];
  startedAtMs: number;
  endpoint: { host: string; port: number } | null;
}

interface RunTable {
  jobId: string;
  number: number;
  memberId: number;
  node: string;
  startedAt: Date;
  endedAt: Date | null;
  outcome: RunOutcome | null;
  chargedSeconds: number | null;
  cpuSeconds: number | null;
  peakMemoryBytes: number | null;
}

/** How many unfinished jobs someone has in a pool. A trigger keeps it, so that admission need not count. */
interface BacklogTable {
  personId: number;
  pool: string;
  jobs: number;
}

/** A submission whose waiting jobs are dropped unless somebody keeps reading them. */
interface LeaseTable {
  number: number;
  seconds: number;
  renewedAt: Date;
}

/** What a call with an Idempotency-Key came to. */
interface ReceiptTable {
  key: string;
  fingerprint: string;
  outcome: unknown;
  createdAt: Generated<Date>;
}

export interface Tables extends StateTables, LedgerTables, CapacityTables, EngineTables {
  outbox: OutboxTable;
  submission: SubmissionTable;
  job: JobTable;
  run: RunTable;
  backlog: BacklogTable;
  lease: LeaseTable;
  receipt: ReceiptTable;
  quotaStanding: QuotaStanding;
}

export type Db = Kysely<Tables>;
export type Budget = Selectable<Tables['budget']>;
export type Job = Selectable<JobTable>;
export type NewJob = Omit<Job, 'revision'>;
export type Run = Selectable<RunTable>;
export type StoredSubmission = Selectable<SubmissionTable>;
