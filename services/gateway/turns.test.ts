import { expect, test } from 'vitest';
import { Turns } from './turns.ts';

test("a key's further turns wait in order, then are refused, and other keys are not held up", async () => {
  const turns = new Turns({ atOnce: 1, waiting: 2 });
  const order = [];
  const giveBack = await turns.take('flood');
  const waiters = ['second', 'third'].map(async (name) => {
    const done = await turns.take('flood');
    order.push(name);
    done();
  });

  expect(turns.take('flood')).toBeUndefined();
  await turns.take('classmate');
  expect(order).toEqual([]);

  giveBack();
  await Promise.all(waiters);
  expect(order).toEqual(['second', 'third']);
  expect(await turns.take('flood')).toBeTypeOf('function');
});
