import type { Expression, SqlBool } from 'kysely';
import { byId, mustGet } from '#shared/collections.ts';
import { updateRows } from '#shared/db/rows.ts';
import { loadSeats } from '../admission/load.ts';
import { loadBudgets } from '../ledger/budgets.ts';
import { releaseHolds } from '../ledger/debts.ts';
import type { PolicyCache } from '../policy.ts';
import type { Db } from '../tables.ts';
import { cancelJobs } from './cancel.ts';
import { reconsider } from './reconsider.ts';
import { selectJobs } from './store.ts';

/** Brings the unfinished jobs that meet a condition into line with today's site, courses and teams. */
export async function reviewJobs(
  trx: Db,
  policies: PolicyCache,
  condition: Expression<SqlBool>,
  now: Date,
): Promise<void> {
  const jobs = await selectJobs(trx)
    .where('endedAt', 'is', null)
    .where(condition)
    .orderBy('number')
    .orderBy('task')
    .execute();
  if (jobs.length === 0) return;
  const standings = await loadSeats(
    trx,
    policies,
    jobs.map(({ login }) => login),
    now,
  );
  const theirs = [...standings.values()].flatMap(({ seats }) =>
    seats.flatMap((seat) => seat.budgets.map(({ id }) => id)),
  );
  const budgets = await loadBudgets(trx, [...theirs, ...jobs.map(({ budgetId }) => budgetId)]);

  const { cancellations, changes } = reconsider(jobs, standings, structuredClone(budgets), now);

  const before = byId(jobs);
  for (const { id, budgetId, heldSeconds } of changes) {
    const job = mustGet(before, id);
    mustGet(budgets, job.budgetId).heldSeconds -= job.heldSeconds;
    mustGet(budgets, budgetId).heldSeconds += heldSeconds;
  }
  await updateRows(trx, 'job', changes, { key: ['id'] });
  if (changes.length > 0) await releaseHolds(trx, budgets, now);
  await cancelJobs(trx, cancellations, now);
}
