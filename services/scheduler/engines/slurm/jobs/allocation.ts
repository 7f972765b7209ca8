import type { Resources } from '#policy/resources.ts';
import { mustGet } from '#shared/collections.ts';
import { updateRows } from '#shared/db/rows.ts';
import { rateOf, remainingSeconds } from '../../../ledger/balance.ts';
import { loadBudgets } from '../../../ledger/budgets.ts';
import { releaseHolds } from '../../../ledger/debts.ts';
import type { PolicyCache } from '../../../policy.ts';
import type { Db, Job } from '../../../tables.ts';
import type { SlurmLink } from '../../tables.ts';
import { sizeOf } from './placement.ts';

/** What Slurm gave a job for the run that has just begun. */
export interface Allocation {
  job: Job;
  link: SlurmLink;
  given: Resources;
}

/** Slurm knows nothing of a shared GPU, so a run that has none there says nothing about its rate. */
const changesRate = ({ job, given }: Allocation): boolean => given.gpus > 0 && rateOf(given) !== rateOf(job.resources);

/**
 * A waiting job shows the least that it asks for, and `--exclusive` or a range of nodes can bring it more GPUs. It pays
 * for those that it has, so its hold follows as far as the budget allows, and it is stopped when that is spent.
 */
export async function followAllocations(
  trx: Db,
  policies: PolicyCache,
  allocations: Allocation[],
  now: Date,
): Promise<void> {
  const changed = allocations.filter(changesRate);
  if (changed.length === 0) return;
  const [budgetIds, courseIds] = [changed.map(({ job }) => job.budgetId), changed.map(({ job }) => job.courseId)];
  const budgets = await loadBudgets(trx, budgetIds);
  const policy = await policies.latest(trx, courseIds);
  if (!policy) return;

  const rows = changed.map(({ job, link, given }) => {
    // Slurm is told neither of these.
    const resources = { ...given, gpuModel: job.resources.gpuModel, tmpBytes: job.resources.tmpBytes };
    const budget = mustGet(budgets, job.budgetId);
    const affordable = job.heldSeconds + remainingSeconds(budget, policy.course(job.courseId).settings);
    const heldSeconds = Math.min(job.timeLimitSeconds * rateOf(resources), affordable);
    budget.heldSeconds += heldSeconds - job.heldSeconds;
    // So that its request in Slurm stays as it is if it is requeued.
    link.shape = { ...link.shape, ...sizeOf(resources) };
    return { id: job.id, resources, heldSeconds };
  });
  await updateRows(trx, 'job', rows, { key: ['id'] });
  await releaseHolds(trx, budgets, now);
}
