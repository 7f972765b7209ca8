import { sql } from 'kysely';
import type { JobState, JobView } from '#api/scheduler/jobs.ts';
import { sum } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import type { Caller } from '#shared/http/caller.ts';
import type { Engine } from '../engines/engine.ts';
import type { Wait } from '../planning/snapshot.ts';
import type { Db, NewJob, Run } from '../tables.ts';
import { drives, oversees } from './access.ts';
import { efficiencyOf } from './efficiency.ts';

type Shown = NewJob & { login: string };

const NOT_YET_PLANNED = 'It has just joined the queue.';

function reasonOf(job: Shown, caller: Caller, wait: Wait | undefined): string | null {
  if (job.state === 'waiting') return wait?.reason ?? NOT_YET_PLANNED;
  // Why a job failed may quote its command.
  return (job.state === 'failed' ? drives : oversees)(caller, job) ? job.reason : null;
}

/** Someone who only sees the queue gets what a job takes and why it waits, and nothing of what it does. */
export function viewOf(job: Shown, runs: Run[], caller: Caller, wait?: Wait): JobView {
  const isInsider = oversees(caller, job);
  const inside = <T>(value: T): T | null => (isInsider ? value : null);
  return {
    id: job.id,
    engineId: job.engineId,
    name: inside(job.name),
    user: job.login,
    account: job.account,
    pool: job.pool,
    priority: job.priority,
    state: job.state,
    reason: reasonOf(job, caller, wait),
    exitCode: inside(job.exitCode),
    timeLimitSeconds: job.timeLimitSeconds,
    heldSeconds: job.heldSeconds,
    resources: job.resources,
    submittedAt: job.submittedAt.toISOString(),
    endedAt: job.endedAt?.toISOString() ?? null,
    queuePosition: wait?.position ?? null,
    expectedStartAt: wait?.expectedStartMs ? new Date(wait.expectedStartMs).toISOString() : null,
    endpoint: drives(caller, job) ? (job.run?.endpoint ?? null) : null,
    runs: runs.map((run) => ({
      node: run.node,
      startedAt: run.startedAt.toISOString(),
      endedAt: run.endedAt?.toISOString() ?? null,
      outcome: run.outcome,
      chargedSeconds: run.chargedSeconds,
      cpuSeconds: inside(run.cpuSeconds),
      peakMemoryBytes: inside(run.peakMemoryBytes),
    })),
    usage: inside(efficiencyOf(job, runs)),
  };
}

/** Loads what these jobs' views need, and returns a function that makes one. */
export async function viewerOf(
  db: Db,
  jobs: Shown[],
  caller: Caller,
  engine: Engine,
): Promise<(job: Shown) => JobView> {
  const ids = jobs.filter(({ runCount }) => runCount > 0).map(({ id }) => id);
  const rows =
    ids.length > 0
      ? await db.selectFrom('run').selectAll().where(isAnyOf('jobId', ids)).orderBy('number').execute()
      : [];
  const runs = Map.groupBy(rows, ({ jobId }) => jobId);
  return (job) => {
    // A run that began after the job was read would not match its state.
    const own = (runs.get(job.id) ?? []).filter(({ number }) => number <= job.runCount);
    return viewOf(job, own, caller, job.state === 'waiting' ? engine.waitOf(job.id) : undefined);
  };
}

/** An array's tasks in one state. */
export interface TaskTally {
  state: JobState;
  tasks: number;
  heldSeconds: number;
  endedAt: Date | null;
}

export async function loadTaskTallies(db: Db, number: number): Promise<TaskTally[]> {
  const { rows } = await sql<TaskTally>`
    select state, count(*) as tasks, sum(held_seconds) as held_seconds, max(ended_at) as ended_at
    from job where number = ${number} group by state`.execute(db);
  return rows;
}

/** An array is in the first of these states that any task is in, so it has completed only if all have. */
const ARRAY_STATES: JobState[] = ['running', 'waiting', 'failed', 'out_of_memory', 'timeout', 'cancelled', 'completed'];

/** A whole array, in the shape of one of its tasks. */
export function arrayView(number: number, task: JobView, tallies: TaskTally[]): JobView {
  const state = ARRAY_STATES.find((each) => tallies.some((tally) => tally.state === each)) ?? task.state;
  const isOver = tallies.every(({ endedAt }) => endedAt !== null);
  return {
    ...task,
    ...(state !== task.state && { reason: null, queuePosition: null, expectedStartAt: null }),
    id: String(number),
    state,
    exitCode: state === 'completed' ? 0 : null,
    heldSeconds: sum(tallies, ({ heldSeconds }) => heldSeconds),
    endedAt: isOver ? new Date(Math.max(...tallies.map(({ endedAt }) => Number(endedAt)))).toISOString() : null,
    endpoint: null,
    runs: [],
    usage: null,
    array: {
      tasks: sum(tallies, ({ tasks }) => tasks),
      states: Object.fromEntries(tallies.map((tally) => [tally.state, tally.tasks])),
    },
  };
}
