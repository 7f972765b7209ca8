import { sql } from 'kysely';
import { isAnyOf } from '#shared/db/rows.ts';
import { isLiveAt, lastsAt } from '../conditions.ts';
import type { Db } from '../tables.ts';

interface Ids {
  personIds: number[];
  courseIds: number[];
}

/** Storage asks before it deletes, since its own copy may be behind. Unknown ids are not confirmed. */
export async function confirmEnded(db: Db, { personIds, courseIds }: Ids, now: Date): Promise<Ids> {
  const people = await db
    .selectFrom('person')
    .select('id')
    .where(isAnyOf('id', personIds))
    .where(sql<boolean>`not exists (select from member join course on course.id = member.course_id
      where member.person_id = person.id and ${lastsAt(now)})`)
    .execute();
  const courses = await db
    .selectFrom('course')
    .select('id')
    .where(isAnyOf('id', courseIds))
    .where(sql<boolean>`not ${isLiveAt(now)}
      and not exists (select from member where member.course_id = course.id and ${lastsAt(now)})`)
    .execute();
  return { personIds: people.map(({ id }) => id), courseIds: courses.map(({ id }) => id) };
}
