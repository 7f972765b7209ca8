import { keepTurnsOfOverdue, placeBatchJobs } from './batch.ts';
import { Floor } from './floor.ts';
import { placeNotebooks } from './notebooks.ts';
import type { Plan, Snapshot } from './snapshot.ts';

/** One pass over the queue. What it leaves behind is the plan, and the grounds on which `explain` answers. */
export function runPass(snapshot: Snapshot): Floor {
  // 1. Lay out the nodes in service, with their runs, reservations and maintenance windows.
  const floor = new Floor(snapshot);
  // 2. Notebooks take what is free, and then what batch jobs hold, sparing all that they can.
  for (const pool of snapshot.pools) placeNotebooks(floor, pool);
  floor.spareVictims();
  // 3. Jobs that have waited too long are next among their owner's and their team's.
  keepTurnsOfOverdue(floor);
  // 4. Batch jobs share what is left.
  for (const pool of snapshot.pools) placeBatchJobs(floor, pool);
  return floor;
}

/** From a snapshot: what starts, and what is preempted for whom. */
export function plan(snapshot: Snapshot): Plan {
  const { starts, preemptions, promises } = runPass(snapshot);
  return { starts, preemptions, promises };
}
