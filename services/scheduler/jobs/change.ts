import { mustGet } from '#shared/collections.ts';
import { updateRows } from '#shared/db/rows.ts';
import { Problem } from '#shared/problem.ts';
import { admitTo, type Order } from '../admission/admit.ts';
import type { Asked } from '../admission/limits.ts';
import { loadStandings, nameHolders } from '../admission/load.ts';
import { isRefusal, refusalProblem } from '../admission/refusal.ts';
import { exceptedRuntime, purseOf } from '../admission/standing.ts';
import { loadBudgets } from '../ledger/budgets.ts';
import { releaseHolds } from '../ledger/debts.ts';
import type { PolicyCache } from '../policy.ts';
import type { Db, Job } from '../tables.ts';
import type { OwnedJob } from './store.ts';

function changedOrder({ resources, timeLimitSeconds, task }: Job, asked: Asked, tasks: number): Order {
  const kept = { ...resources, gpuModel: resources.gpuModel ?? undefined, tmpBytes: resources.tmpBytes ?? undefined };
  return {
    timeLimitSeconds: asked.timeLimitSeconds ?? timeLimitSeconds,
    resources: { ...kept, ...asked.resources },
    tasks: task === null ? undefined : tasks,
  };
}

/** Admits a submission's waiting jobs again with another size: all of them, or none. They keep their place. */
export async function resizeJobs(
  trx: Db,
  policies: PolicyCache,
  jobs: OwnedJob[],
  asked: Asked,
  now: Date,
): Promise<void> {
  const waiting = jobs.filter(({ state }) => state === 'waiting');
  const [first] = waiting;
  const standing = first && (await loadStandings(trx, policies, [first.login], now)).get(first.login);
  const purse = first && purseOf(first, standing);
  if (!standing || !purse) {
    const detail = 'Only a waiting job can get another time limit or other resources. Submit a new job instead.';
    throw new Problem(409, 'not_waiting', detail);
  }

  // They are judged as if they were not there yet. Their number stays, so the limit on that is not in question.
  const budgets = await loadBudgets(
    trx,
    waiting.map(({ budgetId }) => budgetId),
  );
  const { budget } = purse;
  budgets.set(budget.id, budget);
  for (const job of waiting) mustGet(budgets, job.budgetId).heldSeconds -= job.heldSeconds;
  standing.jobs = standing.jobs.filter(({ id }) => id !== first.id);
  standing.submitted.set(first.pool, -Infinity);

  const changes: Partial<Job>[] = [];
  for (const alike of Map.groupBy(waiting, (job) => JSON.stringify([job.timeLimitSeconds, job.resources])).values()) {
    const admission = admitTo(purse, changedOrder(alike[0] ?? first, asked, alike.length), standing, now);
    if (isRefusal(admission)) throw refusalProblem((await nameHolders(trx, [admission], first.number))(admission));
    const { resources, timeLimitSeconds, holdSeconds: heldSeconds } = admission;
    const charged = {
      budgetId: budget.id,
      teamId: purse.seat.member.teamId,
      exceptedRuntimeSeconds: exceptedRuntime(purse),
    };
    for (const { id } of alike) changes.push({ id, resources, timeLimitSeconds, heldSeconds, ...charged });
    budget.heldSeconds += heldSeconds * alike.length;
  }
  await updateRows(trx, 'job', changes, { key: ['id'] });
  await releaseHolds(trx, budgets, now);
}
