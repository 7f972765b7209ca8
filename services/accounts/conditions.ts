import { type RawBuilder, sql } from 'kysely';

/** `isCurrent` for a query that joins `member` and `course`. */
export const lastsAt = (now: Date): RawBuilder<boolean> =>
  sql<boolean>`(member.left_at is null
    and (course.ends_at is null or greatest(course.ends_at, member.extended_to) > ${now}))`;

export const isLiveAt = (now: Date): RawBuilder<boolean> => sql<boolean>`coalesce(course.ends_at > ${now}, true)`;

/** A reused tag means its newest course. */
export const isNewestOfTag = sql<boolean>`not exists (
  select from course as newer where newer.tag = course.tag and newer.id > course.id)`;
