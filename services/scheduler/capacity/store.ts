import { sql } from 'kysely';
import { indexBy } from '#shared/collections.ts';
import type { Db } from '../tables.ts';
import { isUnderWay } from './sessions.ts';
import { type Booking, CAPACITY_CHANNEL, isReservation, type Outage } from './tables.ts';

/** What admins have set aside from the site's nodes. */
export interface Capacity {
  outages: Map<string, Outage>;
  /** The oldest first, each with the sessions that are not yet over. */
  bookings: Booking[];
}

/** A reservation stops with its course, whose end may have been brought forward, and returns if that is revived. */
async function loadBookings(db: Db, now: Date): Promise<Booking[]> {
  const courseEnd = sql<Date | null>`(select ends_at from course where id = (seating ->> 'courseId')::integer)`;
  const rows = await db
    .selectFrom('booking')
    .selectAll()
    .select(courseEnd.as('courseEndsAt'))
    .where('endsAt', '>', now)
    .orderBy('id')
    .execute();
  return rows.flatMap(({ courseEndsAt, ...booking }) => {
    const lastMs = courseEndsAt?.getTime() ?? Infinity;
    const sessions = booking.sessions
      .map(({ startsAtMs, endsAtMs }) => ({ startsAtMs, endsAtMs: Math.min(endsAtMs, lastMs) }))
      .filter(({ startsAtMs, endsAtMs }) => endsAtMs > Math.max(startsAtMs, now.getTime()));
    return sessions.length > 0 ? { ...booking, sessions } : [];
  });
}

/** Has the engines read the capacity again if one of these courses, whose ends have moved, has a reservation. */
export async function announceMovedEnds(trx: Db, courseIds: number[]): Promise<void> {
  if (courseIds.length === 0) return;
  await sql`select pg_notify(${CAPACITY_CHANNEL}, '') from booking
    where (seating ->> 'courseId')::integer = any(${courseIds}) limit 1`.execute(trx);
}

export async function loadCapacity(db: Db, now: Date): Promise<Capacity> {
  const outages = await db.selectFrom('outage').selectAll().execute();
  return { outages: indexBy(outages, ({ node }) => node), bookings: await loadBookings(db, now) };
}

export interface RuntimeException {
  courseId: number;
  jobType: string;
  maxRuntimeSeconds: number;
}

/** The accounts whose `maxRuntime` is replaced at this moment, by a reservation's session. */
export async function loadRuntimeExceptions(db: Db, now: Date): Promise<RuntimeException[]> {
  return (await loadBookings(db, now))
    .filter(isReservation)
    .filter(({ sessions }) => sessions.some((session) => isUnderWay(session, now.getTime())))
    .flatMap(({ seating: { courseId, jobType, maxRuntimeSeconds } }) =>
      maxRuntimeSeconds === null ? [] : { courseId, jobType, maxRuntimeSeconds },
    );
}

/** Asks the engine to stop what is left of these runs, and to report them as lost. A cancelled job stays cancelled. */
export async function loseRunsOnFailedNodes(trx: Db): Promise<void> {
  await trx
    .updateTable('job')
    .set({ stopRequest: 'lost' })
    .where('endedAt', 'is', null)
    .where('state', '=', 'running')
    .where(sql<boolean>`coalesce(stop_request, 'preempted') = 'preempted'`)
    .where(sql<boolean>`run->>'node' in (select node from outage where kind = 'failed')`)
    .execute();
}
