import { expect, test } from 'vitest';
import { HOUR, jobWith, NOW } from '../admission/standing.fixtures.ts';
import { efficiencyOf } from './efficiency.ts';

const job = jobWith({
  state: 'completed',
  timeLimitSeconds: 10 * HOUR,
  resources: { ...jobWith().resources, cpus: 8 },
});
const run = (hours, cores, peakMemoryBytes, outcome = 'completed') => ({
  startedAt: NOW,
  endedAt: new Date(NOW.getTime() + hours * HOUR * 1000),
  outcome,
  cpuSeconds: cores === null ? null : cores * hours * HOUR,
  peakMemoryBytes,
});

test('a job that reserved far too much is told what it used', () => {
  expect(efficiencyOf(job, [run(1, 1, 1.2e9)])).toMatchObject({
    timeShare: 0.1,
    cpuShare: 0.125,
    memoryShare: 0.05,
    advice: expect.stringContaining('1.0 of its 8 cores, 1.2GB of its 24GB of memory and 1h of its 10h'),
  });
});

test('runs are weighed by their length, and a lost one does not count', () => {
  const runs = [run(2, 8, 20e9, 'preempted'), run(9, 0, 1, 'lost'), run(6, 4, 10e9)];
  expect(efficiencyOf(job, runs)).toMatchObject({
    elapsedSeconds: 8 * HOUR,
    averageCpus: 5,
    peakMemoryBytes: 20e9,
    advice: null,
  });
});

test('nothing is said about what was not measured, or about a job that failed', () => {
  expect(efficiencyOf(job, [])).toBeNull();
  expect(efficiencyOf(job, [run(9, null, null)])).toMatchObject({ cpuShare: null, memoryShare: null, advice: null });
  expect(efficiencyOf({ ...job, state: 'failed' }, [run(1, 1, 1)]).advice).toBeNull();
});
