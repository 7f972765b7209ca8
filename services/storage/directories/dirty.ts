import type { Expression, SqlBool } from 'kysely';
import { sql } from 'kysely';
import type { StateChange } from '#api/events.ts';
import { distinct } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { storeState } from '#shared/db/state-tables.ts';
import { findSite } from '../context.ts';
import type { Db, Directory } from '../tables.ts';
import { directoryId, personalIds } from './ids.ts';
import { loadCourses } from './load.ts';
import type { CourseFacts } from './wanted.ts';

export async function mark(db: Db, ids: number[]): Promise<void> {
  if (ids.length > 0) await sql`insert into dirty (directory_id) select unnest(${ids}::bigint[])`.execute(db);
}

export const EVERY = sql<boolean>`true`;

/** Marks the directories that have a row and meet a condition. */
export async function markWhere(db: Db, condition: Expression<SqlBool>, state?: Directory['state']): Promise<void> {
  const rows = db.selectFrom('directory').select('id').where(condition).orderBy('id');
  await db
    .insertInto('dirty')
    .columns(['directoryId'])
    .expression(state ? rows.where('state', '=', state) : rows)
    .execute();
}

/** All that a course's directories, or its members', depend on. */
const bearingOf = ({ endsAt, extendedTo, tagGids, settings }: CourseFacts): string =>
  JSON.stringify([endsAt, extendedTo, tagGids, settings.folder, settings.workspace]);

async function idsOfCourse(db: Db, courseId: number): Promise<number[]> {
  const teams = await db.selectFrom('team').select('id').where('courseId', '=', courseId).orderBy('id').execute();
  const members = await db
    .selectFrom('member')
    .select(['id', 'personId'])
    .where('courseId', '=', courseId)
    .orderBy('id')
    .execute();
  return [
    directoryId('course', courseId),
    ...teams.map(({ id }) => directoryId('team', id)),
    ...members.flatMap(({ id, personId }) => [...personalIds(personId), directoryId('member', id)]),
  ];
}

/** Drops what is recorded about erased people. Their directories go once they are reconciled. */
async function dropErased(db: Db, personIds: number[]): Promise<void> {
  if (personIds.length === 0) return;
  await db.deleteFrom('sweepRecord').where(isAnyOf('personId', personIds)).execute();
  await db.deleteFrom('watch').where(isAnyOf('personId', personIds)).execute();
  for (const table of ['forecast', 'quotaException'] as const) {
    await db
      .deleteFrom(table)
      .where(isAnyOf('directoryId', personIds.flatMap(personalIds)))
      .execute();
  }
  await markWhere(db, isAnyOf('personId', personIds));
}

/**
 * Stores a change and marks the directories that it may bear on. Those of a whole course are marked only if the course
 * itself now calls for something else, so that one new student costs the same in any class.
 * Returns whether the site's storage settings or time zone changed.
 */
export async function takeChange(trx: Db, change: StateChange): Promise<boolean> {
  const tags = distinct(change.courses.map(({ tag }) => tag));
  const siteBearing = async (): Promise<string> => {
    const site = await findSite(trx);
    return JSON.stringify([site?.storage, site?.timezone]);
  };
  const siteBefore = await siteBearing();
  const before = new Map((await loadCourses(trx, 'tag', tags)).map((course) => [course.id, bearingOf(course)]));
  await storeState(trx, change);

  await dropErased(
    trx,
    change.people.filter(({ erased }) => erased).map(({ id }) => id),
  );
  const ids: number[][] = [];
  for (const course of await loadCourses(trx, 'tag', tags)) {
    if (bearingOf(course) !== before.get(course.id)) ids.push(await idsOfCourse(trx, course.id));
  }
  // A login that has just resolved gets its workspaces too.
  const people = change.people.map(({ id }) => id);
  const memberships = await trx
    .selectFrom('member')
    .select('id')
    .where(isAnyOf('personId', people))
    .where('teamId', 'is', null)
    .execute();
  ids.push(
    people.flatMap(personalIds),
    change.teams.map(({ id }) => directoryId('team', id)),
    memberships.map(({ id }) => directoryId('member', id)),
  );
  await mark(trx, distinct(ids.flat()));

  const isSiteChanged = (await siteBearing()) !== siteBefore;
  if (isSiteChanged) await markWhere(trx, EVERY);
  return isSiteChanged;
}
