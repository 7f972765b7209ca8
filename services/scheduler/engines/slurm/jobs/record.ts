import { byId, mustGet } from '#shared/collections.ts';
import { updateRows } from '#shared/db/rows.ts';
import { cancelJobs } from '../../../jobs/cancel.ts';
import { endRuns, type RunStart, startRuns } from '../../../jobs/runs.ts';
import { loadJobs } from '../../../jobs/store.ts';
import type { RunEnd } from '../../../ledger/settle.ts';
import type { PolicyCache } from '../../../policy.ts';
import type { Db, Job } from '../../../tables.ts';
import type { SlurmLink } from '../../tables.ts';
import { followAllocations } from './allocation.ts';
import type { Review, SlurmRun } from './review.ts';

/** Slurm may start a job in the moment before it hears of a cancel. That much is free; a longer run is adopted. */
const FORGIVEN_MS = 10_000;

export interface News extends Review {
  link: SlurmLink;
}

const startOf = (jobId: string, { node, startMs }: SlurmRun): RunStart => ({
  jobId,
  run: { node, gpuSlots: [], startedAtMs: startMs, endpoint: null },
});

function endOf(job: Job, { isOverdue }: SlurmLink, end: NonNullable<SlurmRun['end']>): RunEnd {
  const { atMs, outcome, exitCode, cpuSeconds, peakMemoryBytes } = end;
  const wasInterrupted = outcome === 'cancelled' || outcome === 'preempted';
  const unasked = outcome === 'cancelled' && isOverdue ? 'timeout' : outcome;
  return {
    jobId: job.id,
    runNumber: job.runCount,
    cause: wasInterrupted && job.stopRequest ? 'stopped' : unasked,
    startedAt: new Date(job.run?.startedAtMs ?? atMs),
    endedAt: new Date(atMs),
    exitCode: outcome === 'completed' || outcome === 'failed' ? exitCode : null,
    cpuSeconds,
    peakMemoryBytes,
  };
}

const jobsOf = async (trx: Db, news: readonly { link: SlurmLink }[]): Promise<Map<string, Job>> =>
  byId(
    await loadJobs(
      trx,
      news.map(({ link }) => link.jobId),
    ),
  );

/** Enters one run of each job, and moves its link on. */
async function recordRound(
  trx: Db,
  policies: PolicyCache,
  round: { link: SlurmLink; run: SlurmRun }[],
  now: Date,
): Promise<void> {
  const begun = round.filter(({ link }) => link.runningMs === null);
  const starts = begun.map(({ link, run }) => startOf(link.jobId, run));
  const started = byId(await startRuns(trx, starts, now, { hasBegun: true }));
  const allocations = begun.flatMap(({ link, run: { resources: given } }) => {
    const job = started.get(link.jobId);
    return job && given ? { job, link, given } : [];
  });
  await followAllocations(trx, policies, allocations, now);
  const jobs = await jobsOf(trx, round);
  const ends: RunEnd[] = [];
  for (const { link, run } of round) {
    const job = mustGet(jobs, link.jobId);
    if (job.state !== 'running') continue;
    link.runningMs = run.end ? null : run.submittedMs;
    if (!run.end) continue;
    link.settledMs = run.submittedMs;
    ends.push(endOf(job, link, run.end));
  }
  await endRuns(trx, policies, ends);
}

/** Puts runs in the ledger in the same transaction as the links that say they are there, so each is charged once. */
export async function recordNews(trx: Db, policies: PolicyCache, news: News[], now: Date): Promise<void> {
  for (let index = 0; ; index++) {
    const round = news.flatMap(({ link, runs }) => runs.slice(index, index + 1).map((run) => ({ link, run })));
    if (round.length === 0) break;
    await recordRound(trx, policies, round, now);
  }

  const finished = news.flatMap(({ link, runs, over }) => (over ? { link, runs, ...over } : []));
  const jobs = await jobsOf(trx, finished);
  for (const { link, runs, knownToMs } of finished) {
    const isOwed = ({ submittedMs, startMs, end }: SlurmRun): boolean =>
      submittedMs > link.settledMs && (end?.atMs ?? 0) - startMs > FORGIVEN_MS;
    link.isOpen = false;
    if (!runs.some(isOwed)) link.settledMs = Math.max(link.settledMs, knownToMs);
  }
  const abandoned = finished.map(({ link, state }) => ({
    job: mustGet(jobs, link.jobId),
    reason:
      state === 'CANCELLED' ? 'It was cancelled in Slurm.' : `Slurm ended it as ${state} and will not restart it.`,
  }));
  await cancelJobs(
    trx,
    abandoned.filter(({ job }) => job.state === 'waiting'),
    now,
  );
  await updateRows(
    trx,
    'slurmLink',
    news.map(({ link }) => link),
    { key: ['jobId'] },
  );
}
