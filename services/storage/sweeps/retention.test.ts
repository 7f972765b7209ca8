import { expect, test } from 'vitest';
import { checkStorage } from '#policy/site/storage.ts';
import { agesCountFrom, expired, nextSweepAfter } from './retention.ts';

const DAY = 86_400_000;
const now = new Date('2027-03-01T22:00:00Z');
const daysAgo = (days) => new Date(now.getTime() - days * DAY);
const tiers = [{ below: '10GB', maxAge: '7d' }, { upTo: '50GB', maxAge: '2d' }, { maxAge: '1d' }];

test.each([
  [0, 7],
  [10e9 - 1, 7],
  [10e9, 2],
  [50e9, 2],
  [50e9 + 1, 1],
])('with %d bytes, files stay %d days', (bytes, days) => {
  expect(expired(tiers, bytes, now.getTime())).toEqual({ maxAgeSeconds: days * 86_400, changedBefore: daysAgo(days) });
});

test('nothing expires for someone whom no tier covers', () => {
  expect(expired(tiers.slice(0, 2), 51e9, now.getTime()).changedBefore).toBeNull();
});

test.each([
  ['no unfinished job', undefined, 0],
  ['a job that has waited two days', daysAgo(2), 2],
  ['a job older than the cap', daysAgo(40), 14],
  ['a job sent since the sweep began', daysAgo(-1), 0],
])('with %s, ages count back from the right day', (_, submittedAt, days) => {
  expect(agesCountFrom(now, submittedAt)).toBe(daysAgo(days).getTime());
});

test.each([
  ['later today', '2027-01-10T12:00:00Z', 23, '2027-01-10T22:30:00Z'],
  ['tomorrow once it is due', '2027-01-10T22:30:00Z', 23, '2027-01-11T22:30:00Z'],
  ['an hour earlier in summer', '2027-07-10T12:00:00Z', 23, '2027-07-10T21:30:00Z'],
  ['also when the clocks skip that time', '2027-03-27T12:00:00Z', 2, '2027-03-28T01:30:00Z'],
  ['only once when they show it twice', '2027-10-31T00:30:00Z', 2, '2027-11-01T01:30:00Z'],
])('the next sweep is %s', (_, from, hour, expected) => {
  expect(nextSweepAfter(new Date(from), { hour, minute: 30, timezone: 'Europe/Zurich' })).toEqual(new Date(expected));
});

test.each([
  [{ scratch: { retention: tiers } }, []],
  [{ scratch: { retention: tiers.toReversed() } }, ['storage.scratch.retention[1]', 'storage.scratch.retention[2]']],
  [{ scratch: { retention: [{ below: '1GB', upTo: '2GB', maxAge: '1d' }] } }, ['storage.scratch.retention[0]']],
  [{ home: { path: '/data' }, scratch: { path: '/data/' } }, ['storage.home.path', 'storage.scratch.path']],
  [{ home: { path: 'scratch/homes' } }, ['storage.home.path']],
  [{ home: { path: '/data' }, scratch: { path: '/data2' } }, []],
])('settings that would sweep the wrong files are refused: %j', (storage, paths) => {
  expect(checkStorage(storage).map(({ path }) => path)).toEqual(paths);
});
