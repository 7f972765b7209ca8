import { describe, expect, test } from 'vitest';
import { plan } from './plan.ts';
import {
  batch,
  DAY,
  HOUR,
  MINUTE,
  node,
  notebook,
  placed,
  pool,
  running,
  snapshot,
  started,
} from './snapshot.fixtures.ts';

const gpus = (count, changes = {}) => ({ pools: [pool([node('a', { gpus: count })], changes)] });
const many = (count, prefix, changes) => Array.from({ length: count }, (_, n) => batch(`${prefix}${n}`, changes));

describe('fair order', () => {
  test('a freed slot goes to whoever holds less, even against a shorter and older job', () => {
    const jobs = [running(batch('held', { personId: 1 }), 'a'), running(batch('other', { gpus: 6 }), 'a')];
    const waiting = [batch('more', { personId: 1, limitMs: MINUTE, age: HOUR }), batch('first', { limitMs: DAY })];
    expect(started(plan(snapshot({ ...gpus(8), running: jobs, waiting })))).toEqual(['first']);
  });

  test('two busy users split an empty pool', () => {
    const waiting = [...many(9, 'x', { personId: 1 }), ...many(9, 'y', { personId: 2, limitMs: DAY })];
    expect(started(plan(snapshot({ ...gpus(4), waiting })))).toEqual(['x0', 'y0', 'x1', 'y1']);
  });

  test('short jobs of another size pass only while their owner is below an equal share', () => {
    const waiting = [
      ...many(9, 'short', { personId: 1, cpus: 2, limitMs: MINUTE }),
      ...many(9, 'long', { personId: 2 }),
    ];
    expect(started(plan(snapshot({ ...gpus(4), waiting })))).toEqual(['short0', 'short1', 'long0', 'long1']);
  });

  test.each([
    ['different people', {}],
    ['one person', { personId: 1 }],
  ])('a shorter limit starts sooner, between %s', (_, owner) => {
    const waiting = [batch('long', { ...owner, limitMs: DAY }), batch('short', owner)];
    expect(started(plan(snapshot({ waiting })))).toEqual(['short']);
  });

  test('on a single GPU, people with like jobs take turns', () => {
    const [done, ...rest] = many(3, 'x', { personId: 1, age: HOUR });
    const scene = snapshot({ waiting: [...rest, batch('y', { age: 30 * MINUTE })] });
    expect(started(plan(scene))).toEqual(['x1']);
    scene.waiting.served(running(done, 'a', { since: 10 * MINUTE }));
    expect(started(plan(scene))).toEqual(['y']);
  });

  test('a requeued job keeps its place', () => {
    const [requeued, later] = many(2, 'x', { personId: 1 });
    expect(started(plan(snapshot({ waiting: [later, requeued] })))).toEqual(['x0']);
  });

  test('notebooks go before any batch job, in order of arrival', () => {
    const waiting = [batch('old', { age: 9 * DAY }), notebook('first'), notebook('shorter', { limitMs: MINUTE })];
    expect(started(plan(snapshot({ waiting })))).toEqual(['first']);
  });
});

describe('ageing', () => {
  test.each([
    [47 * HOUR, 'short'],
    [48 * HOUR, 'long'],
  ])('after %i ms of waiting, the %s job is first', (age, first) => {
    expect(started(plan(snapshot({ waiting: [batch('long', { age, limitMs: DAY }), batch('short')] })))).toEqual([
      first,
    ]);
  });

  test("one person's old array leaves a newcomer half of the pool", () => {
    const waiting = [...many(50, 'old', { personId: 1, age: 5 * DAY }), ...many(9, 'new', { personId: 2 })];
    expect(started(plan(snapshot({ ...gpus(4), waiting })))).toEqual(['old0', 'old1', 'new0', 'new1']);
  });

  test("an overdue job is not starved by its owner's smaller ones under a per-user total", () => {
    const owner = { personId: 1, gpus: 0, perUser: { cpus: 8 } };
    const waiting = [batch('big', { ...owner, cpus: 8, age: 3 * DAY }), batch('small', owner)];
    expect(started(plan(snapshot({ running: [running(batch('now', owner), 'a')], waiting })))).toEqual([]);
  });

  test('an overdue job is not starved by a busy teammate in another pool', () => {
    const pools = [pool([node('a')]), pool([node('b')], { name: 'second' })];
    const waiting = [batch('overdue', { teamId: 7, pool: 'second', age: 3 * DAY }), batch('mate', { teamId: 7 })];
    expect(started(plan(snapshot({ pools, waiting })))).toEqual(['overdue']);
  });

  test('an overdue job whose nodes are out of service holds nobody up', () => {
    const nodes = [node('a'), node('b', { gpuModel: 'gtx' })];
    const waiting = [batch('overdue', { teamId: 7, gpuModels: ['gtx'], age: 3 * DAY }), batch('mate', { teamId: 7 })];
    expect(started(plan(snapshot({ nodes, out: ['b'], waiting })))).toEqual(['mate']);
  });
});

describe.each(['fair', 'arrival'])('backfill in %s order', (order) => {
  const busy = () => running(batch('busy', { gpus: 2, limitMs: 5 * HOUR }), 'a', { since: HOUR });
  const behindHead = (headGpus, ...others) =>
    started(
      plan(
        snapshot({
          ...gpus(4, { order }),
          running: [busy()],
          waiting: [batch('head', { gpus: headGpus }), ...others.map((changes, n) => batch(`job${n}`, changes))],
        }),
      ),
    );

  test('a job starts if it ends by the time the head can start', () => {
    expect(behindHead(4, { limitMs: 4 * HOUR + 1 }, { limitMs: 4 * HOUR })).toEqual(['job1']);
  });

  test('longer jobs get only what the head leaves over', () => {
    expect(behindHead(3, { limitMs: DAY }, { limitMs: DAY })).toEqual(['job0']);
  });

  test('a head that waits for one GPU model leaves the other to a head of its own', () => {
    const nodes = [node('a', { gpus: 2 }), node('b', { gpus: 2, gpuModel: 'gtx' })];
    const waiting = [
      batch('rtxHead', { gpus: 2, gpuModels: ['rtx'] }),
      batch('gtxHead', { gpus: 2, gpuModels: ['gtx'] }),
      batch('long', { limitMs: DAY }),
    ];
    const jobs = [running(batch('x'), 'a'), running(batch('y'), 'b')];
    expect(started(plan(snapshot({ pools: [pool(nodes, { order })], running: jobs, waiting })))).toEqual([]);
  });

  test("a backfilled job does not take the running slot that its owner's head needs", () => {
    const owner = { personId: 1, perUser: { running: 1 } };
    const waiting = [batch('head', { ...owner, gpus: 3 }), batch('long', { ...owner, limitMs: DAY })];
    expect(started(plan(snapshot({ ...gpus(4, { order }), running: [busy()], waiting })))).toEqual([]);
  });

  test('a job at its limit is no head, and holds nobody up', () => {
    const owner = { personId: 1, perUser: { running: 1 } };
    const waiting = [batch('blocked', { ...owner, gpus: 4 }), batch('long', { limitMs: DAY })];
    expect(
      placed(plan(snapshot({ ...gpus(4, { order }), running: [running(batch('own', owner), 'a')], waiting }))),
    ).toEqual({ long: 'a' });
  });
});

test('arrival order ignores shares and limits', () => {
  const waiting = [batch('first', { personId: 1, limitMs: DAY }), batch('second', { limitMs: MINUTE })];
  const jobs = [running(batch('held', { personId: 1 }), 'a')];
  expect(started(plan(snapshot({ ...gpus(2, { order: 'arrival' }), running: jobs, waiting })))).toEqual(['first']);
});
