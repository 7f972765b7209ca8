import { readPool } from '#policy/site/pools.ts';
import { seeded } from '../../../tests/support/random.ts';

export const poolOf = (order, cpus, count = 1) =>
  readPool('p', { order, nodes: [{ name: 'n', count, cpus, memory: '1GB' }] });

/** Kinds of cluster: their nodes, the sizes of their jobs, and how many people use them. */
export const LOADS = {
  'wide parallel jobs': { cpus: 64, nodes: 1, sizes: [1, 2, 4, 8, 8, 16, 32, 64], users: 30 },
  'small jobs on many nodes': { cpus: 8, nodes: 8, sizes: [1, 1, 1, 2, 4, 8], users: 60 },
  'a few heavy users': { cpus: 32, nodes: 1, sizes: [1, 1, 2, 4, 16], users: 4 },
};

/** Jobs from a minute to a day that use a random part of their limit, and ask for this share of the cluster. */
export function generate({ cpus, nodes, sizes, users }, { count, busy, seed }) {
  const { between, pick } = seeded(seed);
  const jobs = Array.from({ length: count }, (_, index) => {
    const limitSeconds = pick([60, 600, 600, 3600, 3600, 14_400, 86_400]);
    return {
      line: index + 1,
      limitSeconds,
      runSeconds: between(1, limitSeconds),
      processors: pick(sizes),
      userId: between(1, users),
    };
  });
  const work = jobs.reduce((sum, job) => sum + job.runSeconds * job.processors, 0);
  const spanSeconds = Math.round(work / (cpus * nodes * busy));
  return jobs
    .map((job) => ({ ...job, submitSeconds: between(0, spanSeconds) }))
    .sort((a, b) => a.submitSeconds - b.submitSeconds);
}
