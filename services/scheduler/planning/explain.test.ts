import { expect, test } from 'vitest';
import { explain } from './explain.ts';
import {
  batch,
  DAY,
  HOUR,
  MINUTE,
  maintenance,
  NOW,
  node,
  notebook,
  running,
  SECOND,
  seats,
  snapshot,
} from './snapshot.fixtures.ts';

const busy = (changes = {}) => [running(batch('busy', changes), 'a', { since: 20 * MINUTE })];
const wide = [node('a', { gpus: 2 })];
const owner = { personId: 1, perUser: { running: 1 } };

test.each([
  [/No node has room/, { running: busy() }, {}, 40 * MINUTE],
  [/No node with rtx GPUs has room/, { running: busy() }, { gpuModels: ['rtx'] }, 40 * MINUTE],
  [
    /full of interactive jobs/,
    { running: busy({ priority: 'interactive' }) },
    { priority: 'interactive' },
    40 * MINUTE,
  ],
  [/a job that is stopping has made room on a/, { running: busy() }, { priority: 'interactive' }, 10 * SECOND],
  [/You may run 1 job at a time/, { nodes: wide, running: busy(owner) }, owner, 40 * MINUTE],
  [/a teammate is running job busy/, { nodes: wide, running: busy({ teamId: 7 }) }, { teamId: 7 }, 40 * MINUTE],
  [
    /You may use 1 of this pool's nodes/,
    { nodes: [node('a'), node('b')], running: busy({ personId: 1 }) },
    { personId: 1, perUser: { nodes: 1 } },
    40 * MINUTE,
  ],
  [/could run into a maintenance window/, { holds: [maintenance('a', MINUTE, DAY)] }, {}, DAY],
  [
    /waits for the end of a course's reservation/,
    { holds: [seats('a', -MINUTE, HOUR, { courseId: 2, gpus: 1 })] },
    {},
    HOUR,
  ],
  [/out of service/, { out: ['a'] }, {}, null],
  [/about to start/, {}, {}, 0],
])('a job is told %s, and when it should start', (reason, scene, changes, inMs) => {
  expect(explain(snapshot({ ...scene, waiting: [batch('job', changes)] })).get('job')).toEqual({
    reason: expect.stringMatching(reason),
    position: 1,
    expectedStartMs: inMs === null ? null : NOW + inMs,
  });
});

test('a job that would delay the head is told so', () => {
  const waiting = [batch('head', { gpus: 2 }), batch('long', { limitMs: DAY })];
  expect(explain(snapshot({ nodes: wide, running: busy(), waiting })).get('long')).toEqual({
    reason: expect.stringMatching(/kept for a job ahead of it/),
    position: 2,
    expectedStartMs: NOW + 100 * MINUTE,
  });
});

test('places follow the order of starting, and each estimate follows from the limits ahead', () => {
  const waiting = [
    batch('x1', { personId: 1 }),
    batch('x2', { personId: 1 }),
    batch('y', { limitMs: 2 * HOUR }),
    notebook('nb'),
  ];
  const waits = explain(snapshot({ running: busy({ priority: 'interactive' }), waiting }));
  expect(
    [...waits].map(([id, { position, expectedStartMs }]) => [id, position, (expectedStartMs - NOW) / MINUTE]),
  ).toEqual([
    ['nb', 1, 40],
    ['x1', 2, 100],
    ['y', 3, 160],
    ['x2', 4, 280],
  ]);
});
