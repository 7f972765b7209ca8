import { runLimitSeconds } from '../../ledger/settle.ts';
import { modelsFor } from '../../planning/fit.ts';
import type { QueuedJob, Snapshot } from '../../planning/snapshot.ts';
import type { Policy } from '../../policy.ts';
import type { Db, Job } from '../../tables.ts';

function queued(job: Job, policy: Policy): QueuedJob {
  const { id, personId, teamId, courseId, pool, priority, resources } = job;
  const account = policy.course(courseId).accounts.find(({ jobType }) => jobType === job.jobType);
  return {
    ...{ id, personId, teamId, courseId, pool, priority },
    ...{ cpus: resources.cpus, memoryBytes: resources.memoryBytes, gpus: resources.gpus },
    gpuModels: modelsFor(resources.gpuModel, account?.gpuModels ?? null),
    limitMs: runLimitSeconds(job) * 1000,
    graceMs: job.graceSeconds * 1000,
    submittedAtMs: job.submittedAt.getTime(),
    perUser: account?.perUser ?? {},
  };
}

/** The unfinished jobs, kept in memory so that a planning pass reads only what has changed. */
export class Queue {
  readonly #jobs = new Map<string, Job>();
  #revision: number | undefined;

  async refresh(db: Db): Promise<void> {
    const jobs = db.selectFrom('job').selectAll().orderBy('number').orderBy('task');
    if (this.#revision === undefined) {
      const latest = await db
        .selectFrom('job')
        .select(({ fn }) => fn.max('revision').as('revision'))
        .executeTakeFirst();
      for (const job of await jobs.where('endedAt', 'is', null).execute()) this.#jobs.set(job.id, job);
      this.#revision = latest?.revision ?? 0;
    }
    for (const job of await jobs.where('revision', '>', this.#revision).execute()) {
      if (job.endedAt) this.#jobs.delete(job.id);
      else this.#jobs.set(job.id, job);
      this.#revision = Math.max(this.#revision, job.revision);
    }
  }

  get all(): Job[] {
    return [...this.#jobs.values()];
  }

  get running(): Job[] {
    return this.all.filter(({ state }) => state === 'running');
  }

  snapshot(policy: Policy, nowMs: number): Snapshot {
    return {
      nowMs,
      pools: [...policy.site.pools.values()],
      waiting: this.all.filter(({ state }) => state === 'waiting').map((job) => queued(job, policy)),
      running: this.all.flatMap((job) =>
        job.run
          ? { ...queued(job, policy), ...job.run, isStopping: job.stopRequest !== null, yieldsTo: job.yieldsTo }
          : [],
      ),
    };
  }
}
