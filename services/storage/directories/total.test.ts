import { expect, test } from 'vitest';
import { withinTotals } from './total.ts';

const workspace = (id, quotaBytes, countsUsage = false) => ({
  id,
  courseId: 1,
  isNeeded: true,
  quotaBytes,
  total: { bytes: 100, countsUsage },
});

function grant(wanted, held, usedBytes = 0) {
  const rows = new Map(held.map((quotaBytes, id) => [id, { state: 'live', quotaBytes }]));
  const handedOutBytes = held.reduce((total, bytes) => total + bytes, 0);
  const granted = withinTotals(wanted, rows, new Map([[1, { handedOutBytes, usedBytes }]]));
  return granted.map(({ id, quotaBytes, refusal }) => (refusal && !rows.has(id) ? 'refused' : quotaBytes));
}

test('new workspaces are granted up to exactly the total', () => {
  expect(grant([workspace(1, 50), workspace(2, 50)], [50])).toEqual([50, 'refused']);
});

test('a raise is granted only while the total lasts', () => {
  expect(grant([workspace(0, 60), workspace(1, 60)], [30, 30])).toEqual([60, 30]);
});

test('a cut is granted even above the total', () => {
  expect(grant([workspace(0, 70), workspace(1, 70)], [90, 90])).toEqual([70, 70]);
});

test('with a total alone, a new workspace needs space that is not in use', () => {
  expect(grant([workspace(1, 100, true)], [100], 99)).toEqual([100]);
  expect(grant([workspace(1, 100, true)], [100], 100)).toEqual(['refused']);
});
