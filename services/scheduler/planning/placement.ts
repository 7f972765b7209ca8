import type { Pool } from '#policy/site/pools.ts';
import { fitsIn } from './fit.ts';
import type { Room } from './room.ts';
import type { QueuedJob } from './snapshot.ts';

/** The node on which a job should start at this moment, if any of these can take it. */
export function bestRoom(job: QueuedJob, rooms: readonly Room[], pool: Pool, nowMs: number): Room | undefined {
  const isOwnSeat = (room: Room): boolean => room.holds.length > 0 && fitsIn(job, room.emptySeats(job.courseId));
  // Packing keeps whole nodes free for wide jobs. Where cores are shared, spreading gives each job more of them.
  const direction = pool.overcommit > 1 ? -1 : 1;
  const compare = (a: Room, b: Room): number =>
    Number(isOwnSeat(b)) - Number(isOwnSeat(a)) ||
    (job.gpus === 0 ? a.node.gpus - b.node.gpus : 0) ||
    direction * (a.spare.gpus - b.spare.gpus || a.spare.cpus - b.spare.cpus);

  let best: Room | undefined;
  for (const room of rooms) {
    if (room.hasRoomNow(job) && (!best || compare(room, best) < 0) && room.staysClear(job, nowMs)) best = room;
  }
  return best;
}
