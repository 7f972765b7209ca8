import { type Demand, fitsIn, NOTHING, plus, times, totalOf } from './fit.ts';
import type { Room } from './room.ts';
import { byArrival, type QueuedJob, type RunningJob } from './snapshot.ts';

/** The search for a smaller set of victims is exponential, so on a crowded node it settles for the best so far. */
const MAX_SETS_TRIED = 2000;

export interface Eviction {
  room: Room;
  /** The most recently started first. Empty if the jobs that are stopping already free enough. */
  victims: RunningJob[];
}

type IsEnough = (victims: readonly RunningJob[]) => boolean;

const newestFirst = (a: RunningJob, b: RunningJob): number => b.startedAtMs - a.startedAtMs || byArrival(b.job, a.job);
const heldBy = (runs: readonly RunningJob[]): Demand => totalOf(runs.map(({ job }) => job));

/** Takes the newest until that is enough, then walks back and spares each one that was not needed after all. */
function newestThatSuffice(candidates: RunningJob[], isEnough: IsEnough): RunningJob[] {
  let victims: RunningJob[] = [];
  while (!isEnough(victims)) victims = candidates.slice(0, victims.length + 1);
  for (const victim of victims.toReversed()) {
    const others = victims.filter((other) => other !== victim);
    if (isEnough(others)) victims = others;
  }
  return victims;
}

/** The smallest set with fewer than `than` victims: one large job may free as much as several newer ones. */
function fewerThan(
  than: number,
  candidates: RunningJob[],
  couldReach: (more: Demand) => boolean,
  isEnough: IsEnough,
): RunningJob[] | undefined {
  const most = (key: keyof Demand): number => Math.max(...candidates.map(({ job }) => job[key]));
  const largest = { cpus: most('cpus'), memoryBytes: most('memoryBytes'), gpus: most('gpus') };
  let tried = 0;

  function extend(chosen: RunningJob[], from: number, missing: number): RunningJob[] | undefined {
    if (++tried > MAX_SETS_TRIED || !couldReach(plus(heldBy(chosen), times(largest, missing)))) return undefined;
    if (missing === 0) return isEnough(chosen) ? chosen : undefined;
    for (let index = from; index < candidates.length && tried <= MAX_SETS_TRIED; index++) {
      const found = extend([...chosen, candidates[index] as RunningJob], index + 1, missing - 1);
      if (found) return found;
    }
    return undefined;
  }

  for (let size = 1; size < than; size++) {
    const found = extend([], 0, size);
    if (found) return found;
  }
  return undefined;
}

function victimsIn(room: Room, job: QueuedJob, nowMs: number): RunningJob[] | undefined {
  const couldReach = (more: Demand): boolean => fitsIn(job, plus(room.spare, more));
  if (!couldReach(room.preemptible)) return undefined;
  if (couldReach(NOTHING) && room.staysClear(job, nowMs)) return [];

  const isEnough: IsEnough = (victims) =>
    couldReach(heldBy(victims)) && room.staysClear(job, nowMs, (other) => victims.some((run) => run.job === other));
  const staying = new Set(room.stays.map((stay) => stay.job));
  const candidates = room.runs.filter((run) => run.job.priority === 'batch' && staying.has(run.job)).sort(newestFirst);
  if (!isEnough(candidates)) return undefined;
  const victims = newestThatSuffice(candidates, isEnough);
  return (victims.length > 1 && fewerThan(victims.length, candidates, couldReach, isEnough)) || victims;
}

/** The fewest victims, then the set whose oldest run is the youngest, since that loses the least work. */
function gentlerFirst({ victims: a }: Eviction, { victims: b }: Eviction): number {
  const [oldestOfA, oldestOfB] = [a.at(-1), b.at(-1)];
  return a.length - b.length || (oldestOfA && oldestOfB ? newestFirst(oldestOfA, oldestOfB) : 0);
}

/** Whom to preempt, on which of these nodes, so that an interactive job really starts. Undefined if nothing helps. */
export function gentlestEviction(job: QueuedJob, rooms: readonly Room[], nowMs: number): Eviction | undefined {
  let best: Eviction | undefined;
  for (const room of rooms) {
    const victims = victimsIn(room, job, nowMs);
    if (victims && (!best || gentlerFirst({ room, victims }, best) < 0)) best = { room, victims };
    if (best?.victims.length === 0) break;
  }
  return best;
}
