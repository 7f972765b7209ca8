import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { spanWithin, uncoveredSeconds } from './spans.ts';

const at = (seconds) => new Date(seconds * 1000);

test.for([
  [0, 1000, [0, 200]],
  [125, 150, [50, 100]],
  [150, 1000, [100, 200]],
  [300, 400, [200, 200]],
])('a two-GPU run from 100 to 200, refunded from %i to %i, covers %j', ([from, to, span]) => {
  const run = { startedAt: at(100), endedAt: at(200), chargedSeconds: 200 };
  expect(spanWithin(run, { from: at(from), to: at(to) })).toEqual(span);
});

test('overlapping refunds give each second back once', async () => {
  const span = fc.tuple(fc.nat(50), fc.nat(50)).map((ends) => ends.sort((a, b) => a - b));
  await fc.assert(
    fc.property(fc.array(span), (spans) => {
      const refunded = spans.reduce((total, each, index) => total + uncoveredSeconds(each, spans.slice(0, index)), 0);
      const covered = [...Array(50).keys()].filter((second) =>
        spans.some(([from, to]) => from <= second && second < to),
      );
      expect(refunded).toBe(covered.length);
    }),
    { seed: 5, numRuns: 300 },
  );
});
