import { afterEach, expect, test, vi } from 'vitest';
import { when } from './print.ts';

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['UTC', '2027-09-13T04:00:59Z', '2027-09-13 04:00'],
  ['Europe/Zurich', '2027-03-28T00:59:00Z', '2027-03-28 01:59'],
  ['Europe/Zurich', '2027-03-28T01:00:00Z', '2027-03-28 03:00'],
  ['America/St_Johns', '2027-01-01T02:00:00Z', '2026-12-31 22:30'],
])('a reader in %s sees %s as %s', (zone, instant, shown) => {
  vi.stubEnv('TZ', zone);
  expect(when(instant)).toBe(shown);
});
