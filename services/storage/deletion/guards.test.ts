import { expect, onTestFinished, test, vi } from 'vitest';
import { fileServerSkew } from '../sweeps/preflight.ts';
import { sandbox } from '../tree/tree.fixtures.ts';
import { prepareRoot } from '../volumes/backstage.ts';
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
  ['the current scratch volume', {}, true],
  ['one that a change of path has left directories on', { isCurrent: false }, true],
  ['a former one that is missing', { isCurrent: false, absence: 'Is it mounted?' }, false],
  ['the home volume', { area: 'home' }, false],
])('a clock that is behind on %s', async (_, given, stopsSweeps) => {
  const root = sandbox().top;
  const marker = await prepareRoot(root, 'scratch');
  const volumes = [{ area: 'scratch', root, marker, isCurrent: true, absence: null, ...given }];
  expect(await fileServerSkew(volumes)).toBeNull();

  vi.setSystemTime(Date.now() + 3_600_000);
  onTestFinished(() => void vi.useRealTimers());
  expect(await fileServerSkew(volumes)).toEqual(stopsSweeps ? expect.stringContaining(root) : null);
});

test.each([
  [0, 5],
  [600, 60],
  [50_000, 100],
])('of %d homes, %d may go unexplained', (homes, allowed) => {
  expect(removalsAllowed(homes)).toBe(allowed);
});
