import type { Insertable } from 'kysely';
import { isCurrent } from '#policy/state.ts';
import { byId, mustGet } from '#shared/collections.ts';
import { insertRows, isAnyOf, updateRows } from '#shared/db/rows.ts';
import { remainingSeconds } from '../ledger/balance.ts';
import { loadBudgets, saveBudgets } from '../ledger/budgets.ts';
import { type RunEnd, settle } from '../ledger/settle.ts';
import type { PolicyCache } from '../policy.ts';
import type { CurrentRun, Db, Job, Run, Tables } from '../tables.ts';
import { eraseSecrets, loadJobs } from './store.ts';

// What engines report. Each function ignores what is already recorded, so a report can safely be repeated.

export interface RunStart {
  jobId: string;
  run: CurrentRun;
}

/** Records runs about to begin, and returns their jobs. One that was cancelled or lost its access meanwhile is left out. */
export async function startRuns(trx: Db, starts: RunStart[], now: Date): Promise<Job[]> {
  if (starts.length === 0) return [];
  const runs = new Map(starts.map(({ jobId, run }) => [jobId, run]));
  const waiting = await trx
    .selectFrom('job')
    .innerJoin('member', 'member.id', 'job.memberId')
    .innerJoin('course', 'course.id', 'job.courseId')
    .selectAll('job')
    .select(['endsAt', 'extendedTo', 'leftAt'])
    .where(isAnyOf('job.id', [...runs.keys()]))
    .where('state', '=', 'waiting')
    .execute();
  const started = waiting
    .filter((row) => isCurrent(row, row, now))
    .map((job) => ({ ...job, state: 'running' as const, runCount: job.runCount + 1, run: mustGet(runs, job.id) }));

  await updateRows(
    trx,
    'job',
    started.map(({ id, state, runCount, run }) => ({ id, state, runCount, run })),
    { key: ['id'] },
  );
  await insertRows(
    trx,
    'run',
    started.map(({ id, runCount, run }) => ({
      jobId: id,
      number: runCount,
      node: run.node,
      startedAt: new Date(run.startedAtMs),
    })),
  );
  return started;
}

/** Marks running jobs as to be stopped for the jobs that need their place. */
export async function requestPreemptions(
  trx: Db,
  preemptions: { victimId: string; forJobId: string }[],
): Promise<void> {
  if (preemptions.length === 0) return;
  const victims = byId(
    await loadJobs(
      trx,
      preemptions.map(({ victimId }) => victimId),
    ),
  );
  const changes = preemptions
    .filter(({ victimId }) => victims.get(victimId)?.state === 'running')
    .map(({ victimId: id, forJobId }) => ({
      id,
      yieldsTo: forJobId,
      stopRequest: mustGet(victims, id).stopRequest ?? 'preempted',
    }));
  await updateRows(trx, 'job', changes, { key: ['id'] });
}

/** Charges runs that have ended, frees the rest of their holds, and finishes or requeues their jobs. */
export async function endRuns(trx: Db, policies: PolicyCache, ends: RunEnd[]): Promise<void> {
  if (ends.length === 0) return;
  const jobs = byId(
    await loadJobs(
      trx,
      ends.map(({ jobId }) => jobId),
    ),
  );
  const budgets = byId(
    await loadBudgets(
      trx,
      [...jobs.values()].map(({ budgetId }) => budgetId),
    ),
  );
  const policy = await policies.latest(
    trx,
    [...jobs.values()].map(({ courseId }) => courseId),
  );
  if (!policy) return;

  const changedJobs: (Partial<Job> & Pick<Job, 'number'>)[] = [];
  const runs: Partial<Run>[] = [];
  const charges: Insertable<Tables['ledger']>[] = [];
  for (const end of ends) {
    const job = jobs.get(end.jobId);
    if (job?.state !== 'running' || job.runCount !== end.runNumber) continue;
    jobs.delete(job.id);
    const budget = mustGet(budgets, job.budgetId);
    const {
      outcome,
      chargedSeconds,
      job: next,
    } = settle(job, end, remainingSeconds(budget, policy.course(job.courseId).settings));
    budget.usedSeconds += chargedSeconds;
    budget.heldSeconds += next.heldSeconds - job.heldSeconds;

    const { jobId, runNumber, startedAt, endedAt, cpuSeconds, peakMemoryBytes } = end;
    changedJobs.push({ id: jobId, number: job.number, ...next, run: null, stopRequest: null, yieldsTo: null });
    runs.push({ jobId, number: runNumber, startedAt, endedAt, outcome, chargedSeconds, cpuSeconds, peakMemoryBytes });
    if (chargedSeconds > 0)
      charges.push({ budgetId: budget.id, kind: 'charge', seconds: chargedSeconds, at: endedAt, jobId, runNumber });
  }

  await updateRows(trx, 'job', changedJobs, { key: ['id'] });
  await updateRows(trx, 'run', runs, { key: ['jobId', 'number'] });
  await insertRows(trx, 'ledger', charges);
  await saveBudgets(trx, budgets.values());
  await eraseSecrets(trx, changedJobs);
}
