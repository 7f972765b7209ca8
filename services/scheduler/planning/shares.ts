import type { Pool } from '#policy/site/pools.ts';
import { capacityOf, type Demand, NOTHING, plus, totalOf } from './fit.ts';
import { byArrival, type QueuedJob, type RunningJob } from './snapshot.ts';

/** From this age a job goes ahead of all that are younger, so that nothing starves. */
export const OVERDUE_MS = 2 * 86_400_000;

export const isOverdue = ({ submittedAtMs }: QueuedJob, atMs: number): boolean => atMs - submittedAtMs >= OVERDUE_MS;

/** What one person holds of a pool. */
export interface Holding {
  amount: Demand;
  share: number;
  /** The part of `share` that started only when it was overdue, and the youngest of those jobs. */
  overdueShare: number;
  youngestOverdue: QueuedJob | undefined;
}

/** Who holds how much of a pool. A share runs from 0 to 1, and goes by the resource of which it takes most. */
export class Shares {
  readonly #total: Demand;
  readonly #holdings = new Map<number, Holding>();

  constructor(pool: Pool, running: Iterable<RunningJob>) {
    this.#total = totalOf(pool.nodes.map((node) => capacityOf(node, pool.overcommit)));
    for (const { job, startedAtMs, isStopping } of running) {
      if (job.pool === pool.name && !isStopping) this.add(job, startedAtMs);
    }
  }

  shareOf({ cpus, memoryBytes, gpus }: Demand): number {
    const total = this.#total;
    return Math.max(cpus / (total.cpus || 1), memoryBytes / (total.memoryBytes || 1), gpus / (total.gpus || 1));
  }

  heldBy(personId: number): number {
    return this.#holdings.get(personId)?.share ?? 0;
  }

  /** The same object throughout, which `add` keeps up to date. */
  of(personId: number): Holding {
    let holding = this.#holdings.get(personId);
    if (!holding) {
      holding = { amount: NOTHING, share: 0, overdueShare: 0, youngestOverdue: undefined };
      this.#holdings.set(personId, holding);
    }
    return holding;
  }

  add(job: QueuedJob, startedAtMs: number): void {
    const holding = this.of(job.personId);
    holding.amount = plus(holding.amount, job);
    holding.share = this.shareOf(holding.amount);
    if (!isOverdue(job, startedAtMs)) return;
    holding.overdueShare += this.shareOf(job);
    if (byArrival(holding.youngestOverdue ?? job, job) <= 0) holding.youngestOverdue = job;
  }
}
