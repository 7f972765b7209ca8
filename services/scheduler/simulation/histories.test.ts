import { expect, test } from 'vitest';
import { seeded } from '../../../tests/support/random.ts';
import { History } from './history.fixtures.ts';

const HISTORIES = 2000;

test(`the auditor finds nothing in ${HISTORIES} random histories`, () => {
  const seen = {};
  const faults = [];
  for (let seed = 1; seed <= HISTORIES; seed++) {
    // Neighbouring seeds would begin with nearly the same numbers.
    const history = new History(seeded(Math.imul(seed, 0x9e3779b1)));
    try {
      history.play(25);
      if (history.jobs.length > 0) throw new Error('a job never finished');
      if (history.budgets.some(({ heldSeconds }) => heldSeconds !== 0)) throw new Error('a hold was never freed');
    } catch (error) {
      faults.push(`seed ${seed} at ${history.nowMs / 1000} s: ${error.message}`);
    }
    for (const [kind, count] of Object.entries(history.seen)) seen[kind] = (seen[kind] ?? 0) + count;
  }
  expect(faults).toEqual([]);
  // The histories must reach what they are meant to test.
  for (const [kind, count] of Object.entries(seen)) expect(count, kind).toBeGreaterThan(100);
}, 240_000);
