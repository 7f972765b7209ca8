import type { Demand } from './fit.ts';
import { couldRun, type Floor } from './floor.ts';
import { hasTotals } from './limits.ts';
import type { Room } from './room.ts';
import { endOf, type QueuedJob } from './snapshot.ts';

type Ceiling = Partial<Demand> & { running?: number };

/** Jobs that come and go under some ceiling, a node's or a person's. Its clock only moves forward. */
class Timeline {
  /** The latest end first. */
  readonly #stays: { job: QueuedJob; untilMs: number }[] = [];
  readonly #used: Demand = { cpus: 0, memoryBytes: 0, gpus: 0 };
  clockMs: number;

  constructor(nowMs: number) {
    this.clockMs = nowMs;
  }

  /** Infinity if the job does not fit even alone. */
  earliestMs(job: QueuedJob, ceiling: Ceiling): number {
    let cpus = (ceiling.cpus ?? Infinity) - this.#used.cpus - job.cpus;
    let memoryBytes = (ceiling.memoryBytes ?? Infinity) - this.#used.memoryBytes - job.memoryBytes;
    let gpus = (ceiling.gpus ?? Infinity) - this.#used.gpus - job.gpus;
    let atMs = this.clockMs;
    let left = this.#stays.length;
    while (cpus < 0 || memoryBytes < 0 || gpus < 0 || left >= (ceiling.running ?? Infinity)) {
      const leaving = this.#stays[--left];
      if (!leaving) return Infinity;
      cpus += leaving.job.cpus;
      memoryBytes += leaving.job.memoryBytes;
      gpus += leaving.job.gpus;
      atMs = Math.max(atMs, leaving.untilMs);
    }
    return atMs;
  }

  add(job: QueuedJob, fromMs: number, untilMs: number): void {
    const stays = this.#stays;
    this.clockMs = Math.max(this.clockMs, fromMs);
    for (let last = stays.at(-1); last && last.untilMs <= this.clockMs; last = stays.at(-1)) {
      this.#count(last.job, -1);
      stays.pop();
    }
    const index = stays.findIndex((stay) => stay.untilMs <= untilMs);
    stays.splice(index < 0 ? stays.length : index, 0, { job, untilMs });
    this.#count(job, 1);
  }

  #count({ cpus, memoryBytes, gpus }: Demand, sign: number): void {
    this.#used.cpus += sign * cpus;
    this.#used.memoryBytes += sign * memoryBytes;
    this.#used.gpus += sign * gpus;
  }
}

/** The first moment from `fromMs` at which no hold would keep a job off an otherwise empty node. */
function pastHolds(room: Room, job: QueuedJob, fromMs: number): number {
  let atMs = fromMs;
  for (;;) {
    const hold = room.holdEvenIfEmpty(job, atMs);
    if (!hold) return atMs;
    atMs = hold.endsAtMs;
  }
}

/** Estimates starts by playing one queue forward in its order, as if every job ran to its limit. */
export class Outlook {
  readonly #floor: Floor;
  readonly #nowMs: number;
  readonly #nodes: { room: Room; timeline: Timeline }[];
  readonly #people = new Map<number, Timeline>();
  /** Who has a team's turn last, from when, and until when. */
  readonly #teams = new Map<number, { personId: number; fromMs: number; untilMs: number }>();

  /** It starts out for notebooks, which do not wait for batch jobs. */
  constructor(floor: Floor, pool: string) {
    const { nowMs } = floor;
    this.#floor = floor;
    this.#nowMs = nowMs;
    this.#nodes = floor.roomsOf(pool).map((room) => {
      const timeline = new Timeline(nowMs);
      for (const { job, untilMs } of room.stays) {
        if (job.priority === 'interactive') timeline.add(job, nowMs, untilMs);
      }
      return { room, timeline };
    });
    for (const run of floor.running) {
      if (!run.isStopping) this.#charge(run.job, nowMs, endOf(run, nowMs), run.job.pool === pool);
    }
  }

  /** Call it after the last notebook. */
  countBatchJobs(): void {
    for (const { room, timeline } of this.#nodes) {
      for (const { job, untilMs } of room.stays) if (job.priority === 'batch') timeline.add(job, this.#nowMs, untilMs);
    }
  }

  /** Null if no node in service could ever run the job. */
  startOfNext(job: QueuedJob): number | null {
    const allowedMs = this.#allowedMs(job);
    const allowedNodes = this.#floor.limits.nodesAllowed(job);
    let best: Timeline | undefined;
    let [startMs, roomMs] = [Infinity, Infinity];
    for (const { room, timeline } of this.#nodes) {
      if (timeline.clockMs >= startMs || !couldRun(room.node, job) || allowedNodes?.has(room.node.name) === false)
        continue;
      const fitsMs = timeline.earliestMs(job, room.capacity);
      const fromMs = Math.max(fitsMs, allowedMs);
      const atMs = room.holds.length > 0 && fromMs < startMs ? pastHolds(room, job, fromMs) : fromMs;
      if (atMs >= startMs) continue;
      best = timeline;
      startMs = atMs;
      roomMs = fitsMs;
    }
    if (!best) return null;
    // A job that waits for something other than room lets the jobs behind it have the node meanwhile.
    if (startMs === roomMs) best.add(job, startMs, startMs + job.limitMs);
    this.#charge(job, startMs, startMs + job.limitMs, hasTotals(job));
    return startMs;
  }

  #allowedMs(job: QueuedJob): number {
    const turn = job.teamId === null ? undefined : this.#teams.get(job.teamId);
    const teamMs = turn?.personId === job.personId ? turn.fromMs : (turn?.untilMs ?? this.#nowMs);
    return Math.max(teamMs, this.#people.get(job.personId)?.earliestMs(job, job.perUser) ?? this.#nowMs);
  }

  #charge(job: QueuedJob, fromMs: number, untilMs: number, countsInTotals: boolean): void {
    const { personId, teamId } = job;
    if (teamId !== null) {
      const turn = this.#teams.get(teamId);
      if (turn?.personId === personId) turn.untilMs = Math.max(turn.untilMs, untilMs);
      else this.#teams.set(teamId, { personId, fromMs, untilMs });
    }
    if (!countsInTotals) return;
    this.#people.getOrInsertComputed(personId, () => new Timeline(this.#nowMs)).add(job, fromMs, untilMs);
  }
}
