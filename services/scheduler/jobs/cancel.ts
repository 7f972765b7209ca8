import { mustGet } from '#shared/collections.ts';
import { updateRows } from '#shared/db/rows.ts';
import { loadBudgets } from '../ledger/budgets.ts';
import { releaseHolds } from '../ledger/debts.ts';
import type { Db, Job } from '../tables.ts';
import { eraseSecrets } from './store.ts';

export interface Cancellation {
  /** As loaded in the same serial transaction. */
  job: Job;
  reason: string;
}

/** Ends waiting jobs free of charge, and asks the engine to stop running ones. */
export async function cancelJobs(trx: Db, cancellations: Cancellation[], now: Date): Promise<void> {
  const running = cancellations.filter(({ job }) => job.state === 'running' && job.stopRequest !== 'cancelled');
  const stops = running.map(({ job: { id, stopRequest }, reason }) => ({
    id,
    reason,
    // A run on a failed node stays free. `settle` tells from the reason that it is not to restart.
    stopRequest: stopRequest === 'lost' ? stopRequest : ('cancelled' as const),
  }));
  await updateRows(trx, 'job', stops, { key: ['id'] });

  const waiting = cancellations.filter(({ job }) => job.state === 'waiting');
  if (waiting.length === 0) return;
  const jobs = waiting.map(({ job }) => job);
  const budgets = await loadBudgets(
    trx,
    jobs.map(({ budgetId }) => budgetId),
  );
  for (const job of jobs) mustGet(budgets, job.budgetId).heldSeconds -= job.heldSeconds;
  const ends = waiting.map(({ job: { id }, reason }) => ({
    id,
    reason,
    state: 'cancelled' as const,
    heldSeconds: 0,
    endedAt: now,
  }));
  await updateRows(trx, 'job', ends, { key: ['id'] });
  await releaseHolds(trx, budgets, now);
  await eraseSecrets(trx, jobs);
}
