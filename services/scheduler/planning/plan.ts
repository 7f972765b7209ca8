import type { Node, Pool } from '#policy/site/pools.ts';
import { sum } from '#shared/collections.ts';
import { capacityOf, type Demand, fitsIn, suits } from './fit.ts';
import type { Plan, QueuedJob, RunningJob, Snapshot } from './snapshot.ts';

function roomBeside(jobs: readonly RunningJob[], node: Node, pool: Pool): Demand {
  const capacity = capacityOf(node, pool.overcommit);
  const left = (key: keyof Demand): number => capacity[key] - sum(jobs, (job) => job[key]);
  return { cpus: left('cpus'), memoryBytes: left('memoryBytes'), gpus: left('gpus') };
}

function limitReached(job: QueuedJob, running: readonly RunningJob[]): string | undefined {
  if (
    job.teamId !== null &&
    running.some(({ teamId, personId }) => teamId === job.teamId && personId !== job.personId)
  ) {
    return 'A teammate is running a job.';
  }
  const own = running.filter(({ personId, pool }) => personId === job.personId && pool === job.pool);
  return own.length >= (job.perUser.running ?? Infinity) ? 'You are running as many jobs as you may.' : undefined;
}

/** The batch jobs on a node that would have to go, the most recently started first. Undefined if that is not enough. */
function victimsOn(node: Node, pool: Pool, job: QueuedJob, running: readonly RunningJob[]): RunningJob[] | undefined {
  const here = running.filter((other) => other.node === node.name);
  const victims = here.filter(({ priority, yieldsTo }) => priority === 'batch' && yieldsTo === null);
  const fitsWithout = (gone: RunningJob[]): boolean =>
    fitsIn(
      job,
      roomBeside(
        here.filter((other) => !gone.includes(other)),
        node,
        pool,
      ),
    );
  if (!fitsWithout(victims)) return undefined;
  return victims
    .toSorted((a, b) => a.startedAtMs - b.startedAtMs)
    .reduce((needed, oldest) => {
      const others = needed.filter((other) => other !== oldest);
      return fitsWithout(others) ? others : needed;
    }, victims);
}

/** From a snapshot: what starts, what is preempted, and why the rest waits. */
export function plan({ nowMs, pools, waiting, running: atStart }: Snapshot): Plan {
  const result: Plan = { starts: [], preemptions: [], waits: new Map() };
  const running = atStart.map((job) => ({ ...job }));

  function start(job: QueuedJob, node: Node): void {
    const taken = running.filter((other) => other.node === node.name).flatMap(({ gpuSlots }) => gpuSlots);
    const gpuSlots = [...Array(node.gpus).keys()].filter((slot) => !taken.includes(slot)).slice(0, job.gpus);
    running.push({ ...job, node: node.name, gpuSlots, startedAtMs: nowMs, isStopping: false, yieldsTo: null });
    result.starts.push({ jobId: job.id, node: node.name, gpuSlots });
  }

  function place(job: QueuedJob, pool: Pool): string | undefined {
    const nodes = pool.nodes.filter((node) => suits(node, job, job.gpuModels));
    const free = nodes.find((node) =>
      fitsIn(
        job,
        roomBeside(
          running.filter((other) => other.node === node.name),
          node,
          pool,
        ),
      ),
    );
    if (free) return void start(job, free);
    if (job.priority === 'batch') return 'The pool is full.';
    if (!running.some(({ yieldsTo }) => yieldsTo === job.id)) {
      const newest = (jobs: RunningJob[]): number => Math.max(...jobs.map(({ startedAtMs }) => startedAtMs));
      const choices = nodes
        .map((node) => victimsOn(node, pool, job, running))
        .filter((victims) => victims !== undefined);
      const [victims] = choices.sort((a, b) => a.length - b.length || newest(b) - newest(a));
      if (!victims) return 'The pool is full of interactive jobs.';
      for (const victim of victims) {
        victim.yieldsTo = job.id;
        result.preemptions.push({ victimId: victim.id, forJobId: job.id });
      }
    }
    return 'A batch job is making room.';
  }

  for (const pool of pools) {
    const queue = (['interactive', 'batch'] as const).flatMap((priority) =>
      waiting.filter((job) => job.pool === pool.name && job.priority === priority),
    );
    let position = 0;
    for (const job of queue) {
      const reason = limitReached(job, running) ?? place(job, pool);
      if (reason) result.waits.set(job.id, { reason, position: ++position, expectedStartMs: null });
    }
  }
  return result;
}
