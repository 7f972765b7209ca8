import type { Efficiency } from '#api/scheduler/jobs.ts';
import { formatDuration, formatSize } from '#policy/quantities.ts';
import { sum } from '#shared/collections.ts';
import { counted, listed } from '../admission/refusal.ts';
import type { Job, Run } from '../tables.ts';

/** Using less than this share of something is reserving far too much of it. */
const WASTEFUL_SHARE = 0.25;
const MIN_WASTED_BYTES = 1e9;
const MIN_WASTED_SECONDS = 3600;

type Requested = Pick<Job, 'resources' | 'timeLimitSeconds' | 'state' | 'priority'>;
type Measured = Pick<Run, 'startedAt' | 'endedAt' | 'outcome' | 'cpuSeconds' | 'peakMemoryBytes'>;

const rounded = (value: number): number => Math.round(value * 1000) / 1000;
const secondsOf = ({ startedAt, endedAt }: Measured): number =>
  ((endedAt ?? startedAt).getTime() - startedAt.getTime()) / 1000;

function adviceOn(job: Requested, used: Omit<Efficiency, 'advice'>): string | null {
  // What a job used before it failed says little about what it needs.
  if (job.state !== 'completed' && job.state !== 'timeout' && job.priority === 'batch') return null;
  const { cpus, memoryBytes, nodes } = job.resources;
  const isWasteful = (share: number | null): boolean => share !== null && share < WASTEFUL_SHARE;
  const peak = used.peakMemoryBytes ?? 0;
  const longRest = job.priority === 'batch' && job.timeLimitSeconds - used.elapsedSeconds >= MIN_WASTED_SECONDS;
  const findings = [
    isWasteful(used.cpuShare) &&
      cpus * nodes > 1 &&
      `${used.averageCpus?.toFixed(1)} of its ${counted(cpus * nodes, 'core')}`,
    isWasteful(used.memoryShare) &&
      memoryBytes - peak >= MIN_WASTED_BYTES &&
      `${formatSize(peak)} of its ${formatSize(memoryBytes)} of memory`,
    isWasteful(used.timeShare) &&
      longRest &&
      `${formatDuration(used.elapsedSeconds)} of its ${formatDuration(job.timeLimitSeconds)}`,
  ].filter((finding) => finding !== false);
  return findings.length > 0 ? `This job used ${listed(findings)}. A job that asks for less starts sooner.` : null;
}

/** What a job used against what it requested. Null until a run has ended. */
export function efficiencyOf(job: Requested, runs: Measured[]): Efficiency | null {
  const ended = runs.filter(({ endedAt, outcome }) => endedAt !== null && outcome !== 'lost');
  if (ended.length === 0) return null;
  const timed = ended.filter((run) => run.cpuSeconds !== null && secondsOf(run) > 0);
  const averageCpus = timed.length > 0 ? sum(timed, ({ cpuSeconds }) => cpuSeconds ?? 0) / sum(timed, secondsOf) : null;
  const peaks = ended.flatMap(({ peakMemoryBytes }) => peakMemoryBytes ?? []);
  const peakMemoryBytes = peaks.length > 0 ? Math.max(...peaks) : null;
  const shareOf = (amount: number | null, requested: number): number | null =>
    amount === null || requested === 0 ? null : rounded(amount / requested);
  const used = {
    elapsedSeconds: Math.round(sum(ended, secondsOf)),
    averageCpus: shareOf(averageCpus, 1),
    peakMemoryBytes,
    // The limit is for each run, so it is the longest that counts.
    timeShare: shareOf(Math.max(...ended.map(secondsOf)), job.timeLimitSeconds) ?? 0,
    cpuShare: shareOf(averageCpus, job.resources.cpus * job.resources.nodes),
    memoryShare: shareOf(peakMemoryBytes, job.resources.memoryBytes),
  };
  return { ...used, advice: adviceOn(job, used) };
}
