import type { Account } from '#policy/accounts.ts';
import { runLimitSeconds } from '../ledger/settle.ts';
import type { CurrentRun, NewJob } from '../tables.ts';
import { modelsFor } from './fit.ts';
import type { QueuedJob, RunningJob } from './snapshot.ts';

/** A stored job under its course's accounts as they are today. */
export function queuedJob(job: NewJob, accounts: readonly Account[]): QueuedJob {
  const { resources } = job;
  const account = accounts.find(({ jobType }) => jobType === job.jobType);
  return {
    id: job.id,
    number: job.number,
    task: job.task ?? 0,
    personId: job.personId,
    teamId: job.teamId,
    courseId: job.courseId,
    pool: job.pool,
    priority: job.priority,
    cpus: resources.cpus,
    memoryBytes: resources.memoryBytes,
    gpus: resources.gpus,
    gpuModels: modelsFor(resources.gpuModel, account?.gpuModels ?? null),
    limitMs: runLimitSeconds(job) * 1000,
    graceMs: job.graceSeconds * 1000,
    submittedAtMs: job.submittedAt.getTime(),
    perUser: account?.perUser ?? {},
  };
}

export function runningJob(
  job: QueuedJob,
  { run, stopRequest, yieldsTo }: Pick<NewJob, 'stopRequest' | 'yieldsTo'> & { run: CurrentRun },
): RunningJob {
  const { node, gpuSlots, startedAtMs } = run;
  return { job, node, gpuSlots, startedAtMs, isStopping: stopRequest !== null, yieldsTo };
}
