import { expect, test } from 'vitest';
import { batch, DAY, MINUTE, node, notebook, pool } from '../planning/snapshot.fixtures.ts';
import { MEAN_RUNTIME_MS } from './model.ts';
import { runScenario } from './scenario.ts';
import { forecastWaits } from './waits.ts';
import { Workshop } from './workshop.ts';

const pools = (gpus) => [pool([node('a', { gpus, cpus: 64 })])];
const load = (holders, peakShare, job = notebook('', { limitMs: DAY })) => ({
  holders,
  activities: [{ job, peakShare, affordableShare: 1 }],
});

/** The chance of waiting at `servers` servers under an offered load of `erlangs`. */
function erlangC(servers, erlangs) {
  let blocking = 1;
  for (let count = 1; count <= servers; count++) blocking = (erlangs * blocking) / (count + erlangs * blocking);
  return (servers * blocking) / (servers - erlangs * (1 - blocking));
}

// Many people who each work rarely arrive as a Poisson stream, and a limit of a day cuts off no session.
test.each([
  [4, 2],
  [10, 7],
])('%i GPUs under %i erlangs wait as the Erlang C formula says', (gpus, erlangs) => {
  const result = runScenario(
    { pools: pools(gpus), course: load(2000, erlangs / 2000), others: [], seed: 1 },
    'deadline',
    3000,
  );
  const waitChance = erlangC(gpus, erlangs);
  const p95Seconds = ((Math.log(waitChance / 0.05) / (gpus - erlangs)) * MEAN_RUNTIME_MS.interactive) / 1000;
  expect(Math.abs(1 - result.startAtOnceShare - waitChance)).toBeLessThan(0.03);
  expect(Math.abs(result.p95WaitSeconds / p95Seconds - 1)).toBeLessThan(0.2);
});

test('batch jobs of other courses cost a notebook only their grace, and are preempted for it', () => {
  const others = [
    { holders: 40, activities: [{ job: batch('', { limitMs: DAY }), peakShare: 2, affordableShare: 1 }] },
  ];
  const result = runScenario({ pools: pools(8), course: load(4, 0.5), others, seed: 1 }, 'deadline', 50);
  expect(result).toMatchObject({ startAtOnceShare: 1, medianWaitSeconds: 10, p95WaitSeconds: 10 });
  expect(result.preemptedBatchSeconds).toBeGreaterThan(0);
});

test('the smallest team size meets the target, and the one below it does not', () => {
  const ask = (holders) =>
    forecastWaits({
      pools: pools(8),
      course: load(holders, 0.4),
      others: [],
      students: 60,
      targetWaitSeconds: 300,
      seed: 1,
    });
  const { smallestTeamSize: size, ordinary, deadline } = ask(60);
  expect(ordinary.startAtOnceShare).toBeGreaterThan(deadline.startAtOnceShare);
  expect(ask(Math.ceil(60 / size)).deadline.p95WaitSeconds).toBeLessThanOrEqual(300);
  expect(ask(Math.ceil(60 / (size - 1))).deadline.p95WaitSeconds).toBeGreaterThan(300);
});

test.each([0, 1])('a concurrency of %i with one-second notebooks is simulated to its end', (share) => {
  const course = load(2, share, notebook('', { limitMs: 1000 }));
  expect(runScenario({ pools: pools(2), course, others: [], seed: 1 }, 'deadline', 1).p95WaitSeconds).toBeLessThan(
    MINUTE / 1000,
  );
});

test('a user with two forecasts queued is turned away, until one is done', async () => {
  const workshop = new Workshop();
  const [first] = [1, 2].map((answer) => workshop.run('ann', async () => answer));
  expect(() => workshop.run('ann', async () => 3)).toThrow(/Try again/);
  await first;
  expect(await workshop.run('ann', async () => 3)).toBe(3);
});
