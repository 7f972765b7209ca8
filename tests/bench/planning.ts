// One planning pass over 10,000 waiting jobs on 256 GPUs, and a forecast's simulation of 5,000 students on the same.
import { readPool } from '#policy/site/pools.ts';
import { forecastWaits } from '#services/scheduler/forecast/waits.ts';
import { Backlog } from '#services/scheduler/planning/backlog.ts';
import { explain } from '#services/scheduler/planning/explain.ts';
import { plan } from '#services/scheduler/planning/plan.ts';
import {
  batch,
  DAY,
  GB,
  HOUR,
  MINUTE,
  notebook,
  running,
  seats,
  snapshot,
} from '#services/scheduler/planning/snapshot.fixtures.ts';
import { seeded } from '../support/random.ts';
import { printTable, repeated, summary, timed } from './support/figures.ts';

const WAITING = 10_000;
const { between, pick } = seeded(1);
const machine = { cpus: 16, memory: '192GB', gpus: 8 };
const pool = readPool('gpu', {
  nodes: [
    { ...machine, name: 'new', count: 4, gpuModel: 'rtx' },
    { ...machine, name: 'old', count: 28, gpuModel: 'gtx' },
  ],
});
const gpus = pool.nodes.flatMap(({ name }) => Array.from({ length: 8 }, (_, slot) => ({ name, slot })));

/** Nearly every job differs from its owner's others, so none is settled by the one before it. */
function mixed(id) {
  const personId = between(1, 3000);
  return batch(id, {
    ...{
      personId,
      teamId: Math.ceil(personId / 3),
      courseId: 1 + (Math.ceil(personId / 3) % 10),
      perUser: { running: 4 },
    },
    ...{
      gpus: pick([1, 1, 1, 2, 4]),
      cpus: 2,
      memoryBytes: pick([8, 16, 24]) * GB,
      gpuModels: pick([null, null, ['rtx']]),
    },
    ...{ limitMs: between(1, 48) * 30 * MINUTE, age: (1 - Number(id) / WAITING) * 3 * DAY },
  });
}

const queue = Array.from({ length: WAITING }, (_, n) => mixed(String(n)));
const busy = (count) =>
  gpus.slice(0, count).map(({ name, slot }) =>
    running(batch(`${name}.${slot}`, { cpus: 2, limitMs: DAY }), name, {
      gpuSlots: [slot],
      since: between(1, 600) * MINUTE,
    }),
  );
const labs = pool.nodes
  .slice(-4)
  .flatMap(({ name }) =>
    Array.from({ length: 14 }, (_, week) =>
      seats(name, week * 7 * DAY + HOUR, week * 7 * DAY + 3 * HOUR, { courseId: 1, gpus: 8 }),
    ),
  );
const notebooks = Array.from({ length: 30 }, (_, n) => notebook(`nb${n}`, { cpus: 2 }));

const scenes = {
  'Pool full': { running: busy(256), waiting: queue },
  'One GPU freed': { running: busy(255), waiting: queue },
  'Pool empty': { waiting: queue },
  '30 notebooks preempt': { running: busy(256), waiting: [...queue, ...notebooks] },
  'Free GPUs held for a weekly lab': { running: busy(224), waiting: queue, holds: labs },
  'One array of 10,000': { running: busy(255), waiting: queue.map(({ id }) => batch(id, { personId: 1 })) },
};

const sampled = async (work) => summary((await repeated(25, () => timed(work))).slice(5));
const rows = [];
for (const [name, scene] of Object.entries(scenes)) {
  const state = snapshot({ pools: [pool], ...scene });
  rows.push([name, plan(state).starts.length, await sampled(() => plan(state)), await sampled(() => explain(state))]);
}
printTable(['10,000 waiting on 256 GPUs', 'Starts', 'plan, ms', 'plan with every reason and estimate, ms'], rows);
console.log(`\nReading the queue in after a restart, ms: ${await sampled(() => new Backlog(queue))}`);

const activities = [
  { job: notebook('', { cpus: 2 }), peakShare: 0.4, affordableShare: 1 },
  { job: batch('', { cpus: 2, limitMs: DAY }), peakShare: 0.2, affordableShare: 1 },
];
const question = {
  pools: [pool],
  course: { holders: 5000, activities },
  others: [],
  students: 5000,
  targetWaitSeconds: 300,
};
const forecasts = await repeated(3, (seed) => timed(() => forecastWaits({ ...question, seed })));
console.log(`Forecast for 5,000 students, ms: ${summary(forecasts)}`);
