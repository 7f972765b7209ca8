import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readTres } from '../units.ts';
import { accountsToForget, limitFor, lowerOf } from './hours.ts';

const limit = (freeMinutes, waitingMinutes, committed, current = '') =>
  limitFor({ freeMinutes, waitingMinutes }, { limit: current, committed: { billing: committed } }, ['billing']);

test("the limit is Slurm's counter plus the unspent minutes, so decay gives nothing back", () => {
  expect(limit(6000, 0, 0)).toBe('billing=6000');
  expect(limit(10, 5, 90, 'billing=100')).toBe('billing=105');
  expect(limit(10, 0, 45, 'billing=100')).toBe('billing=55');
  expect(limit(0, 0, 0, 'billing=100')).toBe('billing=0');
  expect(limit(Infinity, 5, 90, 'billing=100')).toBe('');
});

test('a limit never allows more than is unspent, always fits the waiting jobs, and is then left alone', async () => {
  const minutes = fc.nat(100_000);
  const property = fc.property(minutes, minutes, minutes, minutes, (free, waiting, committed, current) => {
    const next = limit(free, waiting, committed, `billing=${current}`);
    const room = readTres(next).billing - committed;
    expect(room).toBeLessThanOrEqual(free + waiting);
    expect(room).toBeGreaterThanOrEqual(0.99 * free + waiting);
    expect(limit(free, waiting, committed, next)).toBe(next);
  });
  await fc.assert(property, { seed: 1 });
});

test('of two readings of a counter the lower counts', () => {
  const counter = (billing) => ({ limit: 'billing=9', committed: { billing } });
  expect([lowerOf(counter(60), counter(2)), lowerOf(counter(2), counter(60))]).toEqual([counter(2), counter(2)]);
});

test('accounts without a budget are forgotten together, and never one whose limit counts on its usage', () => {
  const counters = (usedMinutes) =>
    new Map([
      ['busy', { limit: '', usedMinutes }],
      ['quiet', { limit: '', usedMinutes: 3 }],
      ['still limited', { limit: 'billing=90000', usedMinutes: 80_000 }],
    ]);
  const unlimited = ['busy', 'quiet', 'still limited', 'not in Slurm yet'];
  expect(accountsToForget(unlimited, counters(10_080))).toEqual([]);
  expect(accountsToForget(unlimited, counters(10_081))).toEqual(['busy', 'quiet']);
});
