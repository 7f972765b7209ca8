import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { HOUR, jobWith, NOW, SESSION } from '../admission/standing.fixtures.ts';
import { runLimitSeconds, settle } from './settle.ts';

const after = (seconds, cause, exitCode = 0) => ({
  cause,
  exitCode,
  startedAt: NOW,
  endedAt: new Date(NOW.getTime() + seconds * 1000),
});
const twoGpus = { resources: { ...jobWith().resources, gpus: 2 }, heldSeconds: 2 * HOUR };
const noGpu = { resources: { ...jobWith().resources, gpus: 0 } };
const falseStart = { ...after(20, 'lost'), isFalseStart: true };
const preempted = { stopRequest: 'preempted' };

test.for([
  [
    'a run costs its seconds times its GPUs',
    twoGpus,
    after(100, 'completed'),
    200,
    { state: 'completed', heldSeconds: 0 },
  ],
  ['or times one', noGpu, after(100, 'failed', 3), 100, { state: 'failed', exitCode: 3 }],
  ['never more than was held', {}, after(HOUR + 10, 'timeout'), HOUR, { state: 'timeout' }],
  ['and a second at least', {}, after(0.01, 'completed'), 1, { state: 'completed' }],
  [
    'one that checkpoints and exits 0 is requeued',
    preempted,
    after(600, 'stopped', 0),
    600,
    { state: 'waiting', heldSeconds: HOUR },
  ],
  ['a lost run is free', {}, after(600, 'lost'), 0, { state: 'waiting', lostCount: 1 }],
  ['whatever its failed node reports', { stopRequest: 'lost' }, after(600, 'failed', 137), 0, { state: 'waiting' }],
  [
    'also when it was then cancelled',
    { stopRequest: 'lost', reason: 'Cancelled.' },
    after(600, 'stopped'),
    0,
    { state: 'cancelled' },
  ],
  ['the third loss is requeued', { lostCount: 2 }, after(600, 'lost'), 0, { state: 'waiting' }],
  ['and the fourth is not', { lostCount: 3 }, after(600, 'lost'), 0, { state: 'failed' }],
  ['nor is a lost notebook', SESSION, after(600, 'lost'), 0, { state: 'failed' }],
  ['unless it never began', SESSION, falseStart, 0, { state: 'waiting', lostCount: 0 }],
  ['which undoes no cancel', { stopRequest: 'cancelled' }, falseStart, 0, { state: 'cancelled' }],
  [
    'a cancelled job that fails first is cancelled',
    { stopRequest: 'cancelled' },
    after(5, 'failed'),
    5,
    { state: 'cancelled' },
  ],
  ['a cancelled job is not requeued', { stopRequest: 'cancelled' }, after(5, 'preempted'), 5, { state: 'cancelled' }],
  [
    "the engine's reason is kept",
    {},
    { ...after(1, 'failed', 127), reason: 'Not found.' },
    1,
    { reason: 'Not found.' },
  ],
])('%s', ([, job, end, chargedSeconds, next]) => {
  expect(settle(jobWith(job), end, 10 * HOUR)).toMatchObject({ chargedSeconds, job: next });
});

test('a preempted job restarts on its unused hold when the budget has nothing more', () => {
  const { job } = settle(jobWith(preempted), after(600, 'stopped'), 0);
  expect(job.state).toBe('waiting');
  expect(runLimitSeconds(jobWith(job))).toBe(HOUR - 600);
});

/** Runs one job for these times, preempted after each but the last. Returns the charges. */
function chargesOf(runSeconds, limitSeconds, grantedSeconds) {
  let job = jobWith({ timeLimitSeconds: limitSeconds, heldSeconds: limitSeconds, ...preempted });
  let used = 0;
  const charges = [];
  for (const [index, seconds] of runSeconds.entries()) {
    if (job.endedAt) break;
    const end = after(seconds, index < runSeconds.length - 1 ? 'stopped' : 'completed');
    const settled = settle(job, end, grantedSeconds - used - job.heldSeconds);
    job = { ...job, ...settled.job };
    used += settled.chargedSeconds;
    charges.push(settled.chargedSeconds);
    expect(used + job.heldSeconds).toBeLessThanOrEqual(grantedSeconds);
  }
  expect(job.heldSeconds).toBe(0);
  return charges;
}

test('runs of 2 h, 1 h and 3 h around two preemptions are three charges and 6 h', () => {
  expect(chargesOf([2 * HOUR, HOUR, 3 * HOUR], 4 * HOUR, 100 * HOUR)).toEqual([2 * HOUR, HOUR, 3 * HOUR]);
});

test('one hour in 3,600 steps costs the same as in one', () => {
  const steps = chargesOf(Array(3600).fill(1), HOUR, 10 * HOUR);
  expect([steps.reduce((a, b) => a + b)]).toEqual(chargesOf([HOUR], HOUR, 10 * HOUR));
});

test('no series of preemptions overspends, and the hold returns to zero', async () => {
  const seconds = fc.integer({ min: 1, max: 5000 });
  await fc.assert(
    fc.property(fc.array(seconds, { minLength: 1 }), seconds, fc.nat(10_000), (runs, limit, spare) => {
      chargesOf(runs, limit, limit + spare);
    }),
    { seed: 3, numRuns: 300 },
  );
});
