import type { RunOutcome } from '#api/scheduler/jobs.ts';
import type { Resources } from '#policy/resources.ts';
import type { SlurmLink } from '../../tables.ts';
import type { Stay } from './history.ts';
import { FINAL_STATES, type QueueEntry } from './queue.ts';

/** Accounting trails the queue by seconds. After this long, a waiting job that is in neither was cancelled. */
const WAITING_GONE_MS = 15_000;
/** After this long, slurmctld has lost the run and no end will come. */
const RUNNING_GONE_MS = 300_000;

export interface SlurmRun {
  submittedMs: number;
  node: string;
  startMs: number;
  /** What it was given, unless Slurm has lost it. */
  resources?: Resources;
  /** Null while it is under way. */
  end: (Pick<Stay, 'exitCode' | 'cpuSeconds' | 'peakMemoryBytes'> & { atMs: number; outcome: RunOutcome }) | null;
}

/** What Slurm says about one job. */
export interface Evidence {
  entry: QueueEntry | undefined;
  /** Undefined if accounting was not asked, or did not answer. */
  stays: Stay[] | undefined;
  /** For how long it has been missing from the queue while accounting answered. Zero while that is behind. */
  goneMs: number;
}

export interface Review {
  /** Those that are not yet settled, in order. Only the last can be under way. */
  runs: SlurmRun[];
  /** Set once nothing more will come: Slurm's last word, and the submit time up to which all is known. */
  over: { state: string; knownToMs: number } | null;
}

type Progress = Pick<SlurmLink, 'settledMs' | 'runningMs'>;

const OUTCOMES: Partial<Record<string, RunOutcome>> = {
  COMPLETED: 'completed',
  CANCELLED: 'cancelled',
  TIMEOUT: 'timeout',
  DEADLINE: 'timeout',
  OUT_OF_MEMORY: 'out_of_memory',
  PREEMPTED: 'preempted',
  REQUEUED: 'preempted',
  NODE_FAIL: 'lost',
  BOOT_FAIL: 'lost',
};

const mayBeRequeued = ({ state }: Stay): boolean => ['preempted', 'lost'].includes(OUTCOMES[state] ?? '');

/** Whether the queue alone says all that has happened to a job. It knows nothing of earlier runs, or of how one ended. */
export function isPlain(entry: QueueEntry | undefined, { runningMs }: Progress): boolean {
  if (!entry) return false;
  if (runningMs !== null) return entry.phase === 'running' && entry.submittedMs === runningMs;
  if (entry.phase === 'waiting') return true;
  return entry.restarts === 0 && (entry.phase === 'running' || (entry.phase === 'finished' && entry.node === null));
}

function runsIn(stays: Stay[]): SlurmRun[] {
  const runs = stays.flatMap((stay) => {
    const { submittedMs, node, startMs, resources, endMs, state, exitCode, cpuSeconds, peakMemoryBytes } = stay;
    if (node === null || startMs === undefined) return [];
    const outcome = OUTCOMES[state] ?? 'failed';
    const end = endMs === undefined ? null : { atMs: endMs, outcome, exitCode, cpuSeconds, peakMemoryBytes };
    return { submittedMs, node, startMs, resources, end };
  });
  const underWay = runs.findIndex(({ end }) => end === null);
  return underWay === -1 ? runs : runs.slice(0, underWay + 1);
}

function reviewEntry({ phase, state, submittedMs, node, startMs, resources }: QueueEntry): Review {
  const isUnderWay = phase === 'running' && node !== null && startMs !== undefined;
  return {
    runs: isUnderWay ? [{ submittedMs, node, startMs, resources, end: null }] : [],
    over: phase === 'finished' ? { state, knownToMs: submittedMs } : null,
  };
}

/** Says which runs of a job are news, and whether it is over. Silence from Slurm ends nothing. */
export function review(progress: Progress, { entry, stays, goneMs }: Evidence, nowMs: number): Review {
  if (entry && isPlain(entry, progress)) {
    const { runs, over } = reviewEntry(entry);
    return { runs: runs.filter(({ submittedMs }) => submittedMs > progress.settledMs), over };
  }
  if (!stays) return { runs: [], over: null };

  const runs = runsIn(stays.filter(({ submittedMs }) => submittedMs > progress.settledMs));
  const last = stays.findLast(({ submittedMs }) => submittedMs >= progress.settledMs);
  const underWay = runs.find(({ end }) => end === null);
  const isCaughtUp = progress.runningMs === null || runs[0]?.submittedMs === progress.runningMs;
  if (last && FINAL_STATES.has(last.state) && !underWay && isCaughtUp) {
    const isLast = entry ? entry.phase === 'finished' && entry.submittedMs <= last.submittedMs : !mayBeRequeued(last);
    if (isLast) return { runs, over: { state: last.state, knownToMs: last.submittedMs } };
  }

  const isRunning = underWay !== undefined || !isCaughtUp;
  if (entry || goneMs < (isRunning ? RUNNING_GONE_MS : WAITING_GONE_MS))
    return { runs: isCaughtUp ? runs : [], over: null };
  const lost = { atMs: nowMs, outcome: 'lost', exitCode: 0, cpuSeconds: null, peakMemoryBytes: null } as const;
  const known = isCaughtUp
    ? runs
    : [{ submittedMs: progress.runningMs ?? 0, node: '', startMs: nowMs, end: null }, ...runs];
  return {
    runs: known.map((run) => ({ ...run, end: run.end ?? lost })),
    over: { state: isRunning ? 'LOST' : 'CANCELLED', knownToMs: known.at(-1)?.submittedMs ?? progress.settledMs },
  };
}
