import type { NodeView, PoolView } from '#api/scheduler/nodes.ts';
import type { Node, Pool } from '#policy/site/pools.ts';
import { sum } from '#shared/collections.ts';
import { atLeastNothing, capacityOf, type Demand, less, NOTHING, totalOf } from '../planning/fit.ts';
import type { Hold } from '../planning/snapshot.ts';
import type { Job } from '../tables.ts';
import { covers, SeatingChart } from './seating.ts';
import { isUnderWay } from './sessions.ts';
import type { Capacity } from './store.ts';
import { isWindow } from './tables.ts';

/** A running job, once for each of its nodes. */
export type Occupant = Pick<Job, 'id' | 'resources' | 'priority' | 'courseId'> & { node: string | undefined };

const heldBy = (node: Node, jobs: readonly Occupant[]): Demand => ({
  ...totalOf(jobs.map(({ resources }) => resources)),
  ...(node.sharedGpu && { gpus: 0 }),
});

/** The part of the seats on a node that their courses are not using. */
function emptySeats(node: Node, holds: Hold[], jobs: Occupant[]): Demand {
  const byCourse = Map.groupBy(
    holds.flatMap(({ seats }) => seats ?? []),
    ({ courseId }) => courseId,
  );
  const empty = [...byCourse].map(([courseId, seats]) => {
    const own = jobs.filter((job) => job.courseId === courseId);
    return atLeastNothing(less(totalOf(seats.map(({ amount }) => amount)), heldBy(node, own)));
  });
  return { ...totalOf(empty), ...(node.sharedGpu && { gpus: 0 }) };
}

export type NodeReport = NodeView & { preemptible: Demand; jobIds: string[] };

/** Each node of a pool as it stands, from the tables alone, so that it holds on every engine. */
export function reportNodes(pool: Pool, capacity: Capacity, running: Occupant[], nowMs: number): NodeReport[] {
  const current = capacity.bookings
    .map((booking) => ({ ...booking, sessions: booking.sessions.filter((session) => isUnderWay(session, nowMs)) }))
    .filter(({ sessions }) => sessions.length > 0);
  const holds = Map.groupBy(
    new SeatingChart(pool, current, new Set(capacity.outages.keys())).holds(),
    ({ node }) => node,
  );
  const jobsByNode = Map.groupBy(running, ({ node }) => node);

  return pool.nodes.map((node) => {
    const jobs = jobsByNode.get(node.name) ?? [];
    const outage = capacity.outages.get(node.name);
    const window = current.find((booking) => isWindow(booking) && covers(booking, pool, node));
    const isInService = !outage && !window;
    const total = { ...capacityOf(node, pool.overcommit), gpus: node.gpus };
    const used = heldBy(node, jobs);
    const batch = jobs.filter(({ priority }) => priority === 'batch');

    const inService = jobs.length > 0 ? 'busy' : 'idle';
    const outOfService = outage?.kind === 'drained' && jobs.length > 0 ? 'draining' : (outage?.kind ?? 'maintenance');
    return {
      name: node.name,
      pool: pool.name,
      gpuModel: node.gpuModel,
      sharedGpu: node.sharedGpu,
      state: isInService ? inService : outOfService,
      reason: outage ? outage.reason : (window?.name ?? null),
      total,
      used,
      free: isInService
        ? atLeastNothing(less(less(total, used), emptySeats(node, holds.get(node.name) ?? [], jobs)))
        : NOTHING,
      preemptible: isInService ? heldBy(node, batch) : NOTHING,
      runningJobs: jobs.length,
      jobIds: jobs.map(({ id }) => id),
    };
  });
}

export function reportPool({ name, order, overcommit }: Pool, nodes: NodeReport[], waitingJobs: number): PoolView {
  const all = (key: 'total' | 'used' | 'free' | 'preemptible'): Demand => totalOf(nodes.map((node) => node[key]));
  const byModel = Map.groupBy(
    nodes.filter(({ total }) => total.gpus > 0),
    ({ gpuModel }) => gpuModel,
  );
  return {
    name,
    order,
    overcommit,
    waitingJobs,
    nodes: nodes.length,
    nodesInService: nodes.filter(({ state }) => state === 'idle' || state === 'busy').length,
    total: all('total'),
    used: all('used'),
    free: all('free'),
    preemptible: all('preemptible'),
    runningJobs: new Set(nodes.flatMap(({ jobIds }) => jobIds)).size,
    gpuModels: [...byModel].map(([model, alike]) => ({
      model,
      total: sum(alike, ({ total }) => total.gpus),
      free: sum(alike, ({ free }) => free.gpus),
    })),
  };
}
