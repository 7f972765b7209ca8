import { expect, test } from 'vitest';
import { dailySeries } from './days.ts';

const used = (date, byJobType) => ({ date, usedSeconds: 0, byJobType });

test('days without charges are zero, for every job type', () => {
  const { days, series } = dailySeries(
    [used('2027-03-15', { jobs: 60 }), used('2027-03-29', { constructor: 30, jobs: 5 })],
    '2027-03-30',
  );
  expect([days.length, days[0], days.at(-1)]).toEqual([16, '2027-03-15', '2027-03-30']);
  expect(series).toEqual([
    { name: 'constructor', seconds: [...Array(14).fill(0), 30, 0] },
    { name: 'jobs', seconds: [60, ...Array(13).fill(0), 5, 0] },
  ]);
});

test.each([
  ['2027-03-30', 14],
  ['2020-01-01', 366],
])('a course that began on %s shows %i days', (first, length) => {
  expect(dailySeries([used(first, { jobs: 1 })], '2027-03-30').days).toHaveLength(length);
});
