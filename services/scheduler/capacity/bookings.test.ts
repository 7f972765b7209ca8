import { expect, test } from 'vitest';
import { GB, node, pool } from '../planning/snapshot.fixtures.ts';
import { sessionsOf } from './calendar.ts';
import { chartOf, checkWindow, placeSeats } from './clashes.ts';

const ZURICH = 'Europe/Zurich';
const september = new Date('2027-09-01T00:00:00Z');
const when = (starts, duration, weeklyUntil) => sessionsOf({ starts, duration, weeklyUntil }, ZURICH, september);
const gpus = pool([node('a', { gpus: 8 }), node('b', { gpus: 8 })]);
const site = { timezone: ZURICH, pools: new Map([['gpu', gpus]]) };
const capacityWith = (bookings, out = []) => ({ bookings, outages: new Map(out.map((name) => [name, {}])) });

function book(bookings, name, seats, sessions) {
  const seating = { courseId: 1, seats, seat: { cpus: 1, memoryBytes: GB, gpus: 1 }, gpuModels: null };
  const placed = placeSeats({ seating, sessions }, gpus, capacityWith(bookings), ZURICH);
  return [
    ...bookings,
    { id: bookings.length + 1, name, pool: 'gpu', nodes: null, sessions, seating: { ...seating, placed } },
  ];
}

const tuesdays = when('2027-09-21 10:00', '2h', '2027-12-14');

test('a Tuesday 10:00 lab booked in September is at 10:00 in November', () => {
  const starts = tuesdays.map(({ startsAtMs }) => new Date(startsAtMs).toISOString());
  expect(starts).toHaveLength(13);
  expect([starts[0], starts[7]]).toEqual(['2027-09-21T08:00:00.000Z', '2027-11-09T09:00:00.000Z']);
});

test('a clash on that day in November is found, and the hour before it is free', () => {
  const lab = book([], 'ML lab', 12, tuesdays);
  expect(() => book(lab, 'exam', 5, when('2027-11-09 11:30', '1h'))).toThrow(
    /On 2027-11-09 11:30 .* 4 of the 5 seats, beside "ML lab"/,
  );
  expect(book(lab, 'exam', 16, when('2027-11-09 09:00', '1h'))).toHaveLength(2);
  expect(() => book(book([], 'exam', 5, when('2027-11-09 11:30', '1h')), 'ML lab', 12, tuesdays)).toThrow(
    /On 2027-11-09 10:00/,
  );
});

test('two labs in a row count once against an exam that spans both', () => {
  const labs = book(
    book([], 'first', 10, when('2027-10-05 08:00', '2h')),
    'second',
    10,
    when('2027-10-05 10:00', '2h'),
  );
  expect(book(labs, 'exam', 6, when('2027-10-05 08:00', '4h'))).toHaveLength(3);
});

test('seats move off a node that is out of service', () => {
  const lab = book([], 'lab', 6, when('2027-10-05 08:00', '2h'));
  const nodesOf = (out) =>
    chartOf(gpus, capacityWith(lab, out))
      .holds()
      .map((hold) => [hold.node, hold.seats.amount.gpus]);
  expect([nodesOf([]), nodesOf(['b'])]).toEqual([[['b', 6]], [['a', 6]]]);
});

test('maintenance clashes only if the seats have nowhere to go', () => {
  const capacity = capacityWith(book([], 'lab', 6, tuesdays));
  const window = (nodes) => ({ pool: null, nodes, seating: null, sessions: when('2027-11-09 00:00', '1d') });
  expect(() => checkWindow(window(['b']), site, capacity)).not.toThrow();
  expect(() => checkWindow(window(null), site, capacity)).toThrow(/2027-11-09 10:00 "lab" would keep 0 of its 6 seats/);
});

test.each([
  [['2027-10-31 02:30', '1h'], /exactly once/],
  [['2028-03-26 02:30', '1h'], /exactly once/],
  [['2027-11-31 10:00', '1h'], /exactly once/],
  [['2027-08-01 10:00', '1h'], /in the past/],
  [['2027-10-05 10:00', '7d', '2027-12-01'], /under 7d/],
  [['2027-10-05 10:00', '1h', '2027-10-04'], /before the first/],
  [['2027-10-05 10:00', '1h', '2031-01-01'], /two years/],
])('%j is refused', (request, message) => {
  expect(() => when(...request)).toThrow(message);
});
