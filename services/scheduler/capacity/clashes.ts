import { formatLocal } from '#policy/local-time.ts';
import type { Pool } from '#policy/site/pools.ts';
import type { Site } from '#policy/site.ts';
import { Problem } from '#shared/problem.ts';
import { covers, type SeatedSession, SeatingChart, seatsIn } from './seating.ts';
import { overlap } from './sessions.ts';
import type { Capacity } from './store.ts';
import type { Booking, Seating, Session } from './tables.ts';

export const chartOf = (pool: Pool, { bookings, outages }: Capacity): SeatingChart =>
  new SeatingChart(pool, bookings, new Set(outages.keys()));

function clash({ startsAtMs }: Session, timezone: string, what: string, facts: Record<string, unknown>): Problem {
  const at = new Date(startsAtMs);
  return new Problem(409, 'reservation_clash', `On ${formatLocal(at, timezone)} ${what}`, { at, ...facts });
}

/**
 * Chooses the nodes for a new reservation, or throws for its first session that has too few seats. Seats that cannot
 * be on one node in all sessions are left unplaced, and the chart finds them a node session by session.
 */
export function placeSeats(
  { seating, sessions }: { seating: Seating; sessions: Session[] },
  pool: Pool,
  capacity: Capacity,
  timezone: string,
): Seating['placed'] {
  const chart = chartOf(pool, capacity);
  for (const session of sessions) {
    const freeSeats = seatsIn({ placed: chart.findSeats(seating, [session]) });
    if (freeSeats === seating.seats) continue;
    const others = capacity.bookings.filter(
      (other) =>
        other.sessions.some((theirs) => overlap(theirs, session)) &&
        pool.nodes.some((node) => covers(other, pool, node)),
    );
    const cause = others.length > 0 ? `, beside ${others.map(({ name }) => `"${name}"`).join(' and ')}` : '';
    const what = `the pool ${pool.name} has room for ${freeSeats} of the ${seating.seats} seats${cause}. Ask for fewer seats or another time.`;
    throw clash(session, timezone, what, { freeSeats, clashesWith: others.map(({ id }) => String(id)) });
  }
  return chart.findSeats(seating, sessions);
}

/** Throws for the first session of a reservation that this maintenance window would leave with fewer seats. */
export function checkWindow(window: Booking, { pools, timezone }: Site, capacity: Capacity): void {
  const harmed = [...pools.values()].flatMap((pool) => {
    const before = chartOf(pool, capacity).sessions;
    const after = chartOf(pool, { ...capacity, bookings: [...capacity.bookings, window] }).sessions;
    return after.filter((session, index) => seatsIn(session) < seatsIn(before[index] as SeatedSession));
  });
  const [first] = harmed.sort((a, b) => a.startsAtMs - b.startsAtMs);
  if (!first) return;
  const { id, name, seating } = first.reservation;
  const what = `"${name}" would keep ${seatsIn(first)} of its ${seating.seats} seats. Choose another time, or pass force=true.`;
  throw clash(first, timezone, what, { freeSeats: seatsIn(first), clashesWith: [String(id)] });
}
