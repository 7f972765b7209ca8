import { expect, test } from 'vitest';
import { budgetWith, settingsWith } from '../admission/standing.fixtures.ts';
import { hoursLowNotice } from './notices.ts';

const noticeOf = (budget, totals, charge) => hoursLowNotice(budgetWith(totals), settingsWith({ budget }), charge, [1]);

test.for([
  ['above the last tenth', '100s', 80, 9, undefined],
  ['down to it', '100s', 80, 10, 10],
  ['straight to nothing', '100s', 0, 100, 0],
  ['already in it', '100s', 90, 5, undefined],
  ['unlimited', 'unlimited', 0, 100, undefined],
])('a charge: %s', ([, budget, usedSeconds, charge, unspentSeconds]) => {
  expect(noticeOf(budget, { usedSeconds }, charge)?.unspentSeconds).toBe(unspentSeconds);
});

test('running low again after a top-up is a new notice', () => {
  expect(noticeOf('100s', { addedSeconds: 50 }, 150).key).not.toBe(noticeOf('100s', {}, 100).key);
});
