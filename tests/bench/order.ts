// The default order against arrival order with EASY backfill, on generated loads and on any traces given.
// Usage: order.ts [TRACE.swf CORES]
import { readFileSync } from 'node:fs';
import { generate, LOADS, poolOf } from '#services/scheduler/simulation/loads.fixtures.ts';
import { replay } from '#services/scheduler/simulation/replay.ts';
import { readTrace } from '#services/scheduler/simulation/trace.ts';
import { seeded } from '../support/random.ts';
import { printTable, summary } from './support/figures.ts';

const SEEDS = [1, 2, 3];
const [path, cores = '100'] = process.argv.slice(2);
const loads = Object.entries(LOADS).flatMap(([name, load]) =>
  [0.67, 0.8].map((busy) => ({
    ...load,
    name: `${name}, ${busy * 100}% busy`,
    draws: SEEDS.map((seed) => generate(load, { count: 3000, busy, seed })),
  })),
);

if (path) {
  const { jobs } = readTrace(readFileSync(path, 'utf8'));
  // One changed decision changes all that follow, so variants of a trace show how much of its figure is chance.
  const variant = ({ between }) =>
    jobs
      .filter(() => between(1, 100) > 3)
      .map((job) => ({ ...job, submitSeconds: Math.round(job.submitSeconds * 0.97) }));
  const machine = { cpus: Number(cores), nodes: 1 };
  loads.push({ ...machine, name: 'the trace', draws: [jobs] });
  loads.push({ ...machine, name: 'the trace less a random 3%, as dense', draws: SEEDS.map(seeded).map(variant) });
}

const rows = loads.flatMap(({ name, cpus, nodes, draws }) =>
  ['arrival', 'fair'].map((order) => {
    const figures = draws.map((jobs) => replay(jobs, poolOf(order, cpus, nodes)));
    return [
      name,
      order,
      ...['meanBoundedSlowdown', 'meanWaitSeconds', 'maxWaitSeconds'].map((key) =>
        summary(figures.map((each) => each[key])),
      ),
    ];
  }),
);
printTable(['Load', 'Order', 'Mean bounded slowdown', 'Mean wait, s', 'Longest wait, s'], rows);
