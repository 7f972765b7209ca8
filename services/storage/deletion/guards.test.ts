import { expect, test } from 'vitest';
import { clockJump, removalsAllowed } from './guards.ts';

const reading = (bootId, hours, uptimeHours) => ({
  bootId,
  at: new Date(hours * 3_600_000),
  uptimeSeconds: uptimeHours * 3600,
});

test.each([
  ['time passes', reading('a', 101, 11), null],
  ['Bursar is stopped for a month on a running host', reading('a', 820, 730), null],
  ['the host is off for a weekend', reading('b', 160, 1), null],
  ['the clock is set ahead', reading('a', 149, 11), 'The clock has jumped ahead by 48h.'],
  ['the clock is set back', reading('a', 99, 11), 'The clock has gone back by 2h.'],
  ['the host boots into the past', reading('b', 50, 1), 'The clock has gone back by 50h.'],
  ['the host boots into next year', reading('b', 8860, 1), 'By the clock, 8760h have passed since Bursar last ran.'],
])('%s', (_, now, doubt) => {
  expect(clockJump(reading('a', 100, 10), now)).toBe(doubt);
});

test.each([
  [0, 5],
  [600, 60],
  [50_000, 100],
])('of %d homes, %d may go unexplained', (homes, allowed) => {
  expect(removalsAllowed(homes)).toBe(allowed);
});
