import { expect, test } from 'vitest';
import { plan } from './plan.ts';
import {
  afterPreemptions,
  batch,
  DAY,
  HOUR,
  MINUTE,
  maintenance,
  node,
  notebook,
  placed,
  running,
  seats,
  snapshot,
  started,
  victims,
} from './snapshot.fixtures.ts';

const week = { limitMs: 7 * DAY };

test('a notebook uses free resources before it preempts', () => {
  const decided = plan(
    snapshot({ nodes: [node('a'), node('b')], running: [running(batch('job'), 'a')], waiting: [notebook('nb')] }),
  );
  expect([placed(decided), victims(decided)]).toEqual([{ nb: 'b' }, []]);
});

test.each([
  ['one node', [node('a', { gpus: 2 })], 'a'],
  ['two nodes', [node('a'), node('b')], 'b'],
])('the 5-minute-old job is the victim and not the 6-day-old one, on %s', (_, nodes, second) => {
  const jobs = [
    running(batch('young', week), second, { since: 5 * MINUTE }),
    running(batch('old', week), 'a', { since: 6 * DAY }),
  ];
  expect(plan(snapshot({ nodes, running: jobs, waiting: [notebook('nb')] })).preemptions).toEqual([
    { victimId: 'young', forJobId: 'nb' },
  ]);
});

test('one large victim is preferred to two younger small ones', () => {
  const jobs = [
    running(batch('large', { gpus: 2 }), 'a', { since: 30 * MINUTE }),
    running(batch('small1'), 'a', { since: 2 * MINUTE }),
    running(batch('small2'), 'a'),
  ];
  const waiting = [notebook('nb', { gpus: 2 })];
  expect(victims(plan(snapshot({ nodes: [node('a', { gpus: 4 })], running: jobs, waiting })))).toEqual(['large']);
});

test('a younger job that frees nothing needed is spared', () => {
  const jobs = [running(batch('gpu'), 'a', { since: 30 * MINUTE }), running(batch('cpu', { gpus: 0 }), 'a')];
  expect(victims(plan(snapshot({ running: jobs, waiting: [notebook('nb')] })))).toEqual(['gpu']);
});

test("the GPU goes to the notebook after one preemption, although the victim's owner holds less and waited longer", () => {
  const before = snapshot({
    nodes: [node('a', { gpus: 2 })],
    running: [running(notebook('first', { personId: 1 }), 'a'), running(batch('victim', { age: 3 * DAY }), 'a')],
    waiting: [notebook('nb', { personId: 1 })],
  });
  const first = plan(before);
  const second = plan(afterPreemptions(before, first, ['victim']));
  expect([victims(first), started(second), victims(second)]).toEqual([['victim'], ['nb'], []]);
});

test.each([
  ['a teammate is running', { running: [running(batch('mate', { teamId: 7, gpus: 0 }), 'b')] }, { teamId: 7 }],
  [
    'its owner is at a limit',
    { running: [running(batch('own', { personId: 1, gpus: 0 }), 'b')] },
    { personId: 1, perUser: { running: 1 } },
  ],
  ['it needs another GPU model', { running: [running(notebook('other'), 'b')] }, { gpuModels: ['gtx'] }],
  [
    'interactive jobs would still be in its way',
    { running: [running(notebook('other', { gpus: 0, cpus: 15 }), 'a')], out: ['b'] },
    { cpus: 2 },
  ],
  ['it would run into maintenance', { running: [], holds: [maintenance('a', 30 * MINUTE, DAY)], out: ['b'] }, {}],
  [
    "the room is another course's seat",
    { running: [], holds: [seats('a', 0, HOUR, { courseId: 2, gpus: 1 })], out: ['b'] },
    {},
  ],
])('nobody is preempted for a notebook that could not start anyway: %s', (_, scene, changes) => {
  const nodes = [node('a'), node('b', { gpuModel: 'gtx' })];
  const jobs = [running(batch('job'), 'a'), ...scene.running];
  const decided = plan(
    snapshot({ ...scene, nodes, running: jobs, waiting: [notebook('nb', { gpuModels: ['rtx'], ...changes })] }),
  );
  expect([victims(decided), started(decided)]).toEqual([[], []]);
});

test('interactive jobs are never preempted', () => {
  expect(victims(plan(snapshot({ running: [running(notebook('first'), 'a')], waiting: [notebook('nb')] })))).toEqual(
    [],
  );
});

test('30 notebooks get 30 distinct victims in one pass, and all start once those have gone', () => {
  const nodes = ['a', 'b', 'c', 'd'].map((name) => node(name, { gpus: 8 }));
  const jobs = nodes.flatMap(({ name }, n) =>
    Array.from({ length: 8 }, (_, slot) =>
      running(batch(`job${n * 8 + slot}`), name, { since: (1 + n * 8 + slot) * MINUTE }),
    ),
  );
  const before = snapshot({ nodes, running: jobs, waiting: Array.from({ length: 30 }, (_, n) => notebook(`nb${n}`)) });
  const first = plan(before);
  expect(victims(first)).toEqual(Array.from({ length: 30 }, (_, n) => `job${n}`));

  const second = plan(afterPreemptions(before, first, victims(first)));
  expect(started(second).sort()).toEqual(first.preemptions.map(({ forJobId }) => forJobId).sort());
  expect(victims(second)).toEqual([]);
});

test.each([
  ['', (during) => during],
  [', even after a restart', (during) => ({ ...during, promises: new Map() })],
])('planning again during the grace period picks no second victim%s', (_, recall) => {
  const jobs = [running(batch('one'), 'a'), running(batch('two'), 'b')];
  const before = snapshot({ nodes: [node('a'), node('b')], running: jobs, waiting: [notebook('nb')] });
  const again = plan(recall(afterPreemptions(before, plan(before))));
  expect([victims(again), started(again)]).toEqual([[], []]);
});

test('a cancelled job that is still stopping makes preemption needless', () => {
  const jobs = [running(batch('leaving'), 'a', { isStopping: true }), running(batch('staying'), 'b')];
  const decided = plan(snapshot({ nodes: [node('a'), node('b')], running: jobs, waiting: [notebook('nb')] }));
  expect([victims(decided), [...decided.promises]]).toEqual([[], [['nb', 'a']]]);
});

test('room freed for a later notebook is not taken by an earlier one whose victim is slower', () => {
  const jobs = [running(batch('slow'), 'a'), running(batch('quick'), 'b', { since: 9 * MINUTE })];
  const before = snapshot({
    nodes: [node('a'), node('b')],
    running: jobs,
    waiting: [notebook('early'), notebook('late')],
  });
  const second = plan(afterPreemptions(before, plan(before), ['quick']));
  expect([placed(second), victims(second)]).toEqual([{ late: 'b' }, []]);
});

test('the first of two victims does not get its GPU back while the second is still stopping', () => {
  const jobs = [running(batch('one'), 'a'), running(batch('two'), 'a')];
  const before = snapshot({ nodes: [node('a', { gpus: 2 })], running: jobs, waiting: [notebook('nb', { gpus: 2 })] });
  expect(started(plan(afterPreemptions(before, plan(before), ['one'])))).toEqual([]);
});

test('a displacing notebook gets the room of the job it displaced, ahead of one that came before it', () => {
  const displaced = running(batch('own', { teamId: 7 }), 'a', { isStopping: true, yieldsTo: 'nb' });
  const before = snapshot({ running: [displaced], waiting: [notebook('stranger'), notebook('nb', { teamId: 7 })] });
  expect(started(plan(afterPreemptions(before, plan(before), ['own'])))).toEqual(['nb']);
});

test('small notebooks do not keep a wide one waiting for ever', () => {
  const scene = { nodes: [node('a', { gpus: 2 })], running: [running(notebook('first'), 'a')] };
  const waiting = [notebook('wide', { gpus: 2 }), notebook('long'), notebook('short', { limitMs: 30 * MINUTE })];
  expect(started(plan(snapshot({ ...scene, waiting })))).toEqual(['short']);
});

test("a victim is let off when the next notebook's victim frees enough for both", () => {
  const jobs = [running(batch('large', { gpus: 3 }), 'a', { since: 30 * MINUTE }), running(batch('small'), 'a')];
  const waiting = [notebook('first'), notebook('second', { gpus: 2 })];
  expect(victims(plan(snapshot({ nodes: [node('a', { gpus: 4 })], running: jobs, waiting })))).toEqual(['large']);
});
