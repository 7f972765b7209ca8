import { describe, expect, test } from 'vitest';
import { plan } from './plan.ts';
import {
  batch,
  DAY,
  GB,
  HOUR,
  MINUTE,
  maintenance,
  node,
  notebook,
  placed,
  pool,
  running,
  seats,
  snapshot,
  started,
  victims,
} from './snapshot.fixtures.ts';

const many = (count, changes) => Array.from({ length: count }, (_, n) => batch(`job${n}`, changes));

describe('nodes', () => {
  test('a job gets the model it needs, and GPUs that nobody has', () => {
    const nodes = [node('a', { gpuModel: 'gtx', gpus: 4 }), node('b', { gpus: 4 })];
    const jobs = [running(batch('held'), 'b', { gpuSlots: [1] })];
    const { starts } = plan(
      snapshot({ nodes, running: jobs, waiting: [batch('job', { gpus: 2, gpuModels: ['rtx'] })] }),
    );
    expect(starts).toEqual([{ jobId: 'job', node: 'b', gpuSlots: [0, 2] }]);
  });

  test('overcommit multiplies cores but not memory', () => {
    const pools = [pool([node('a', { cpus: 2, memoryBytes: 100 * GB })], { overcommit: 6 })];
    expect(started(plan(snapshot({ pools, waiting: many(20, { gpus: 0 }) })))).toHaveLength(12);
    expect(started(plan(snapshot({ pools, waiting: many(20, { gpus: 0, memoryBytes: 25 * GB }) })))).toHaveLength(4);
  });

  test('every job sees a shared GPU, whether or not it asked for one', () => {
    const waiting = [...many(2, {}), batch('cpu', { gpus: 0 })];
    const { starts } = plan(snapshot({ nodes: [node('a', { sharedGpu: true })], waiting }));
    expect(starts.map(({ gpuSlots }) => gpuSlots)).toEqual([[0], [0], [0]]);
  });

  test.each([
    [1, ['a', 'a']],
    [6, ['a', 'b']],
  ])('with overcommit %i, two jobs go to %j', (overcommit, expected) => {
    const pools = [pool([node('a'), node('b')], { overcommit })];
    expect(Object.values(placed(plan(snapshot({ pools, waiting: many(2, { gpus: 0 }) }))))).toEqual(expected);
  });

  test('nothing starts or is preempted on a node that is out of service', () => {
    const scene = { nodes: [node('a', { gpus: 2 })], out: ['a'], running: [running(batch('job'), 'a')] };
    const decided = plan(snapshot({ ...scene, waiting: [notebook('nb', { gpus: 2 }), batch('other')] }));
    expect([started(decided), victims(decided)]).toEqual([[], []]);
  });

  test('a job on a node that the site has dropped is left alone, and still counts against its owner', () => {
    const owner = { personId: 1, perUser: { running: 1 } };
    const decided = plan(
      snapshot({ running: [running(batch('old', owner), 'gone')], waiting: [batch('own', owner), batch('other')] }),
    );
    expect([started(decided), victims(decided)]).toEqual([['other'], []]);
  });

  test('a node that has shrunk below what runs on it takes nothing more', () => {
    const jobs = [running(batch('wide', { gpus: 0, cpus: 32 }), 'a')];
    expect(started(plan(snapshot({ running: jobs, waiting: [batch('job')] })))).toEqual([]);
  });
});

describe('limits', () => {
  const nodes = ['a', 'b', 'c'].map((name) => node(name, { gpus: 2 }));

  test.each([
    [{ running: 3 }, 3],
    [{ cpus: 9 }, 4],
    [{ memoryBytes: 2.5 * GB }, 2],
    [{ gpus: 5 }, 5],
    [{ nodes: 2 }, 4],
    [{ running: 0 }, 0],
  ])('under %j one person starts %i jobs', (perUser, count) => {
    expect(started(plan(snapshot({ nodes, waiting: many(9, { personId: 1, cpus: 2, perUser }) })))).toHaveLength(count);
  });

  test('totals are per pool', () => {
    const owner = { personId: 1, perUser: { running: 1 } };
    const pools = [pool([node('a')]), pool([node('b')], { name: 'cpu' })];
    expect(
      started(plan(snapshot({ pools, waiting: [batch('x', owner), batch('y', { ...owner, pool: 'cpu' })] }))),
    ).toEqual(['x', 'y']);
  });

  test('one member of a team runs at a time, over all pools, with as many jobs as they like', () => {
    const pools = [pool(nodes), pool([node('d')], { name: 'cpu' })];
    const waiting = [...many(2, { teamId: 7, personId: 1 }), batch('mate', { teamId: 7, personId: 2, pool: 'cpu' })];
    expect(started(plan(snapshot({ pools, waiting })))).toEqual(['job0', 'job1']);
  });

  test("a waiting notebook holds the slot against its owner's and teammates' batch jobs", () => {
    const owner = { personId: 1, perUser: { running: 1 } };
    const waiting = [
      batch('own', { ...owner, gpus: 0 }),
      batch('mate', { teamId: 7, gpus: 0 }),
      notebook('nb', { ...owner, teamId: 7 }),
    ];
    expect(started(plan(snapshot({ running: [running(notebook('full'), 'a')], waiting })))).toEqual([]);
  });
});

describe('holds', () => {
  test('only a job that would be over in time, grace included, starts before maintenance', () => {
    const waiting = [batch('touches'), batch('clear', { limitMs: 59 * MINUTE })];
    const scene = { nodes: [node('a', { gpus: 2 })], holds: [maintenance('a', HOUR, 2 * HOUR)], waiting };
    expect(started(plan(snapshot(scene)))).toEqual(['clear']);
  });

  test.each([
    ['before', 30 * MINUTE],
    ['during', -MINUTE],
  ])('%s a lab, others get only what it does not hold, and its course gets the rest', (_, from) => {
    const holds = [seats('a', from, 2 * HOUR, { courseId: 2, gpus: 2 })];
    const waiting = [notebook('other1'), notebook('other2'), batch('other3'), ...many(3, { courseId: 2 })];
    expect(started(plan(snapshot({ nodes: [node('a', { gpus: 3 })], holds, waiting })))).toEqual([
      'other1',
      'job0',
      'job1',
    ]);
  });

  test('a job that ends before a lab may use its seats', () => {
    const holds = [seats('a', 2 * HOUR, 4 * HOUR, { courseId: 2, gpus: 1 })];
    expect(started(plan(snapshot({ holds, waiting: [batch('job')] })))).toEqual(['job']);
  });

  test('a course fills its own seats before it takes from everyone', () => {
    const holds = [seats('b', 0, HOUR, { courseId: 2, gpus: 1 })];
    const waiting = [notebook('lab', { courseId: 2 }), notebook('other')];
    expect(placed(plan(snapshot({ nodes: [node('a'), node('b')], holds, waiting })))).toEqual({ lab: 'b', other: 'a' });
  });

  test("a lab's notebook preempts a job that began before the booking", () => {
    const scene = { holds: [seats('a', 0, HOUR, { courseId: 2, gpus: 1 })], running: [running(batch('early'), 'a')] };
    expect(victims(plan(snapshot({ ...scene, waiting: [notebook('lab', { courseId: 2 })] })))).toEqual(['early']);
  });

  test('a job that must sit out maintenance does not cost the next one its place at the head', () => {
    const waiting = [
      batch('week', { limitMs: 7 * DAY, age: 3 * DAY }),
      batch('wide', { gpus: 2 }),
      batch('day', { limitMs: DAY }),
    ];
    const scene = { nodes: [node('a', { gpus: 2 })], holds: [maintenance('a', 5 * DAY, 6 * DAY)], waiting };
    expect(started(plan(snapshot({ ...scene, running: [running(batch('busy'), 'a')] })))).toEqual([]);
  });
});

test('planning leaves its snapshot as it was', () => {
  const scene = snapshot({
    nodes: [node('a', { gpus: 3 })],
    running: [running(batch('job'), 'a')],
    waiting: [notebook('nb'), ...many(3, { personId: 1 })],
  });
  expect(plan(scene)).toEqual(plan(scene));
  expect([scene.waiting.size, scene.running.length]).toEqual([4, 1]);
});
