import { Temporal } from 'temporal-polyfill';
import type { MaintenanceRequest } from '#api/scheduler/reservations.ts';
import { toSeconds } from '#policy/quantities.ts';
import { invalid, type Problem } from '#shared/problem.ts';
import type { Session } from './tables.ts';

const MAX_SESSIONS = 106;
const WEEK_MS = 7 * 86_400_000;
const MAX_DURATION_MS = 366 * 86_400_000;

export type When = Pick<MaintenanceRequest, 'starts' | 'duration' | 'weeklyUntil'>;

const wrong = (path: keyof When, message: string): Problem => invalid([{ path, message }]);

function firstStart(starts: string, timeZone: string, now: Date): Temporal.ZonedDateTime {
  const text = starts === 'now' ? now.toISOString() : starts;
  try {
    return /(?:Z|[+-]\d\d:\d\d)$/.test(text)
      ? Temporal.Instant.from(text).toZonedDateTimeISO(timeZone)
      : Temporal.PlainDateTime.from(text).toZonedDateTime(timeZone, { disambiguation: 'reject' });
  } catch {
    throw wrong('starts', `is not a time that occurs exactly once in ${timeZone}`);
  }
}

/** The sessions that are not yet over. Weekly ones keep their time on the site's clocks when those change. */
export function sessionsOf({ starts, duration, weeklyUntil }: When, timeZone: string, now: Date): Session[] {
  const first = firstStart(starts, timeZone, now);
  const durationMs = toSeconds(duration) * 1000;
  if (durationMs < 1000 || durationMs > MAX_DURATION_MS) throw wrong('duration', 'must be between 1s and 366d');
  if (weeklyUntil && durationMs >= WEEK_MS) throw wrong('duration', 'must be under 7d to repeat weekly');

  const count = weeklyUntil ? Math.floor(first.toPlainDate().until(weeklyUntil).days / 7) + 1 : 1;
  if (count < 1) throw wrong('weeklyUntil', 'is before the first session');
  if (count > MAX_SESSIONS) throw wrong('weeklyUntil', 'must be within two years of the first session');

  const startOfWeek = (weeks: number): number => first.add({ weeks }).epochMilliseconds;
  const sessions = Array.from({ length: count }, (_, week) => ({
    startsAtMs: startOfWeek(week),
    // The week in which the clocks go forward is an hour short.
    endsAtMs: Math.min(startOfWeek(week) + durationMs, week + 1 < count ? startOfWeek(week + 1) : Infinity),
  })).filter(({ endsAtMs }) => endsAtMs > now.getTime());
  if (sessions.length === 0) throw wrong('starts', 'is in the past');
  return sessions;
}
