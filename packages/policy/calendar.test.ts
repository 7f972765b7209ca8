import { expect, test } from 'vitest';
import { readEnding, termEnd } from './calendar.ts';

test.each([
  ['2027-01-31', '2027-01-31T23:00:00.000Z'],
  ['2027-03-27', '2027-03-27T23:00:00.000Z'],
  ['2027-03-28', '2027-03-28T22:00:00.000Z'],
  ['2027-10-30', '2027-10-30T22:00:00.000Z'],
  ['2027-10-31', '2027-10-31T23:00:00.000Z'],
  ['2027-10-31T02:30:00+01:00', '2027-10-31T01:30:00.000Z'],
])('an end of %s in Zurich is %s, on either side of both clock changes', (ends, instant) => {
  expect(readEnding(ends, 'Europe/Zurich').toISOString()).toBe(instant);
});

test.each([
  ['a Sunday', '2027-09-19', '2027-09-13T04:00:00.000Z'],
  ['a Monday', '2027-09-13', '2027-09-13T04:00:00.000Z'],
  ['the day the clocks go forward', '2027-03-28', '2027-03-22T05:00:00.000Z'],
  ['the day after', '2027-03-29', '2027-03-29T04:00:00.000Z'],
  ['the day the clocks go back', '2027-10-31', '2027-10-25T04:00:00.000Z'],
  ['the day after', '2027-11-01', '2027-11-01T05:00:00.000Z'],
])('holidays that end on %s (%s) end the term on Monday at 06:00 in Zurich', (_, holidaysEnd, instant) => {
  expect(termEnd(holidaysEnd, 'Europe/Zurich').toISOString()).toBe(instant);
});
