import { runLimitSeconds } from '../../../ledger/settle.ts';
import type { Job } from '../../../tables.ts';
import type { SlurmLink } from '../../tables.ts';
import { type Placement, shapeOf } from './placement.ts';
import type { QueueEntry } from './queue.ts';

/** Slurm keeps a requeued job back for two minutes. A later start than this is the user's own `--begin`. */
const REQUEUE_DELAY_MS = 125_000;
/** A node refuses, and so fails, a restart in the same second in which the last run's credential was revoked. */
const CREDENTIAL_GAP_MS = 2000;

export interface Tracked {
  job: Job;
  link: SlurmLink;
}

export type Step =
  | { do: 'cancel' | 'requeue' | 'stop for time' }
  | { do: 'update'; settings: Record<string, string>; shape: SlurmLink['shape'] };

function steerRunning({ job, link }: Tracked, entry: QueueEntry, nowMs: number): Step | undefined {
  if (!job.run || entry.submittedMs !== link.runningMs) return undefined;
  if (job.stopRequest) return { do: job.priority === 'batch' ? 'requeue' : 'cancel' };
  const { limitSeconds = Infinity } = entry;
  const paidSeconds = runLimitSeconds(job);
  const wasExtendedByAdmin = limitSeconds > Number(link.shape.TimeLimit) * 60;
  if (paidSeconds >= limitSeconds || wasExtendedByAdmin) return undefined;
  // Slurm's start time is rounded down to the second.
  return nowMs >= job.run.startedAtMs + (paidSeconds + 1) * 1000 ? { do: 'stop for time' } : undefined;
}

function steerWaiting({ job, link }: Tracked, entry: QueueEntry, placement: Placement): Step | undefined {
  const { ExcNodeList, ...place } = placement;
  // A job that was sent straight to Slurm keeps its own --exclude, until it is given a model through the API.
  const isPlacedByModel = 'ExcNodeList' in link.shape || job.resources.gpuModel !== null;
  const shape = { ...shapeOf(job), ...(isPlacedByModel && { ExcNodeList }) };
  const current: Record<string, string> = {
    ...link.shape,
    Account: entry.account,
    QOS: entry.qos,
    Partition: entry.partition,
  };
  const differing = Object.entries({ ...place, ...shape }).filter(([key, value]) => current[key] !== value);
  const isKeptBack =
    entry.restarts > 0 && entry.reason === 'BeginTime' && (entry.startMs ?? 0) <= entry.submittedMs + REQUEUE_DELAY_MS;
  const earliestMs = entry.submittedMs + CREDENTIAL_GAP_MS;
  if (isKeptBack && (entry.startMs ?? Infinity) > earliestMs) differing.push(['StartTime', `uts${earliestMs / 1000}`]);
  return differing.length > 0 ? { do: 'update', settings: Object.fromEntries(differing), shape } : undefined;
}

/** What Slurm must be told so that its job is as the tables say. It follows from them alone, so a failed step returns. */
export function steer(
  tracked: Tracked,
  entry: QueueEntry,
  placement: Placement | undefined,
  nowMs: number,
): Step | undefined {
  const { job } = tracked;
  if (entry.phase === 'finished' || entry.phase === 'ending') return undefined;
  if (job.endedAt || job.stopRequest === 'cancelled') return { do: 'cancel' };
  if (entry.phase === 'running') return steerRunning(tracked, entry, nowMs);
  return job.state === 'waiting' && placement ? steerWaiting(tracked, entry, placement) : undefined;
}
