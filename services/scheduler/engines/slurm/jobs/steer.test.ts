import { expect, test } from 'vitest';
import { aJob, anEntry } from '../slurm.fixtures.ts';
import { shapeOf } from './placement.ts';
import { steer } from './steer.ts';

const placement = { Account: 'aml.ann.1', QOS: 'bursar.jobs', Partition: 'gpu', ExcNodeList: 'n2' };
const link = { runningMs: 1000, shape: shapeOf(aJob()) };
const stepFor = (job, entry, nowMs = 3000) => steer({ job: aJob(job), link }, anEntry(entry), placement, nowMs);
const updateFor = (job, entry) =>
  stepFor({ state: 'waiting', run: null, ...job }, { phase: 'waiting', ...entry })?.settings;

test.each([
  ['a job in order is left alone', {}, {}, undefined],
  ['a cancel is passed on', { stopRequest: 'cancelled' }, {}, 'cancel'],
  ['a job that ended in Bursar is cancelled', { endedAt: new Date() }, { phase: 'waiting' }, 'cancel'],
  ['a displaced job is requeued', { stopRequest: 'preempted' }, {}, 'requeue'],
  ['but its next run is not', { stopRequest: 'preempted' }, { submittedMs: 5000 }, undefined],
  ['a job on its way out is left alone', { stopRequest: 'cancelled' }, { phase: 'ending' }, undefined],
])('%s', (_, job, entry, step) => {
  expect(stepFor(job, entry)?.do).toBe(step);
});

test('a run is stopped when its hold is spent, unless Slurm will do that or an admin gave it longer', () => {
  expect(stepFor({ heldSeconds: 10 }, {}, 12_000)).toBeUndefined();
  expect(stepFor({ heldSeconds: 10 }, {}, 13_000)).toEqual({ do: 'stop for time' });
  expect(stepFor({}, {}, 70_000)).toBeUndefined();
  expect(stepFor({}, { limitSeconds: 600 }, 70_000)).toBeUndefined();
});

test('a waiting job is told only what differs', () => {
  expect(updateFor({}, {})).toBeUndefined();
  expect(updateFor({}, { qos: 'bursar-gate' })).toEqual({ QOS: 'bursar.jobs' });
  expect(updateFor({ timeLimitSeconds: 61, heldSeconds: 61 }, { account: 'aml.owls.9' })).toEqual({
    Account: 'aml.ann.1',
    TimeLimit: '2',
  });
});

test('the nodes to avoid follow a job that Bursar sent or that was given a model, and no other', () => {
  const told = (shape) =>
    steer({ job: aJob({ state: 'waiting' }), link: { shape } }, anEntry({ phase: 'waiting' }), placement, 0)?.settings;
  expect(told({ ...link.shape, ExcNodeList: '' })).toEqual({ ExcNodeList: 'n2' });
  expect(told({ ...link.shape, ExcNodeList: 'n2' })).toBeUndefined();
  expect(told(link.shape)).toBeUndefined();
  expect(updateFor({ resources: { ...aJob().resources, gpuModel: 'a2' } }, {})).toEqual({ ExcNodeList: 'n2' });
});

test("a requeued job is spared all but two seconds of Slurm's delay, but not its own --begin", () => {
  expect(updateFor({}, { restarts: 1, reason: 'BeginTime', startMs: 122_000 })).toEqual({ StartTime: 'uts3' });
  expect(updateFor({}, { restarts: 1, reason: 'BeginTime', startMs: 3000 })).toBeUndefined();
  expect(updateFor({}, { restarts: 1, reason: 'BeginTime', startMs: 3_600_000 })).toBeUndefined();
  expect(updateFor({}, { restarts: 0, reason: 'BeginTime', startMs: 60_000 })).toBeUndefined();
});
