import type { Floor } from './floor.ts';
import type { Room } from './room.ts';
import type { QueuedJob } from './snapshot.ts';

/**
 * EASY backfill for one queue: the first job that finds no room is booked the earliest start it can have, and the
 * jobs behind it start only where they leave that booking whole. Jobs that need other nodes have a head of their own.
 */
export class Heads {
  readonly #floor: Floor;
  readonly #headed = new Set<Room>();
  #shortestHeldBackMs = Infinity;

  constructor(floor: Floor) {
    this.#floor = floor;
  }

  /** Books a job that cannot start now on one of these nodes, unless they have a head. */
  consider(job: QueuedJob, rooms: readonly Room[]): void {
    if (job.limitMs >= this.#shortestHeldBackMs || rooms.some((room) => this.#headed.has(room))) return;
    let best: { room: Room; fromMs: number } | undefined;
    for (const room of rooms) {
      const fromMs = room.earliestStartMs(job) ?? Infinity;
      if (fromMs < (best?.fromMs ?? Infinity)) best = { room, fromMs };
    }
    if (!best) return;

    const { room, fromMs } = best;
    room.bookings.push({ job, fromMs, untilMs: fromMs + job.limitMs });
    this.#floor.limits.keepTurn(job, room.node.name, fromMs);
    // A job that has to sit out a hold may be weeks away. The shorter jobs that fit before it still need a head.
    if (room.holds.some(({ endsAtMs }) => endsAtMs === fromMs)) this.#shortestHeldBackMs = job.limitMs;
    else this.#headed.add(room);
  }
}
