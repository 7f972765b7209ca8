import { type Expression, type SqlBool, sql } from 'kysely';
import type { StateChange } from '#api/events.ts';
import type { SiteDocument } from '#policy/site.ts';
import { distinct } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { storeState } from '#shared/db/state-tables.ts';
import { findSite } from '../context.ts';
import type { Db } from '../tables.ts';
import { directoryId, idsOf, personalIds } from './ids.ts';
import { loadCourses } from './load.ts';
import type { CourseFacts } from './wanted.ts';

export async function mark(db: Db, ids: number[]): Promise<void> {
  if (ids.length > 0) await sql`insert into dirty (directory_id) select unnest(${ids}::bigint[])`.execute(db);
}

export const EVERY = sql<boolean>`true`;

/** Marks the directories that have a row and meet a condition. */
export async function markWhere(db: Db, condition: Expression<SqlBool>): Promise<void> {
  const rows = db.selectFrom('directory').select('id').where(condition).orderBy('id');
  await db.insertInto('dirty').columns(['directoryId']).expression(rows).execute();
}

/** All that a course's directories, or its members', depend on. */
const bearingOf = ({ endsAt, extendedTo, tagGids, settings }: CourseFacts): string =>
  JSON.stringify([endsAt, extendedTo, tagGids, settings.folder, settings.workspace]);

/** Courses that give out workspaces, or once did. In the others a team or a membership has no directory to think about. */
const HAS_WORKSPACES = sql<boolean>`(course.settings -> 'workspace' is not null
  or exists(select from directory where directory.course_id = course.id and area = 'workspace'))`;

async function workspaceIds(db: Db, holder: 'team' | 'member', condition: Expression<SqlBool>): Promise<number[]> {
  const course = db
    .selectFrom('course')
    .where(sql<boolean>`course.id = ${sql.table(holder)}.course_id`)
    .where(HAS_WORKSPACES);
  const holders = await db
    .selectFrom(holder)
    .select('id')
    .where(condition)
    .where(({ exists }) => exists(course))
    .orderBy('id')
    .execute();
  return holders.map(({ id }) => directoryId(holder, id));
}

/** The directories of some whole courses, and of some people and teams. */
async function idsAffected(db: Db, courseIds: number[], { people, teams }: StateChange): Promise<number[]> {
  const ofCourses = isAnyOf('courseId', courseIds);
  const members = await db.selectFrom('member').select('personId').where(ofCourses).orderBy('id').execute();
  return [
    ...courseIds.map((id) => directoryId('course', id)),
    ...(await workspaceIds(db, 'team', sql`(${ofCourses} or ${isAnyOf('id', idsOf(teams))})`)),
    ...distinct([...members.map(({ personId }) => personId), ...idsOf(people)]).flatMap(personalIds),
    // A login that has just resolved gets its workspaces too.
    ...(await workspaceIds(
      db,
      'member',
      sql`(${ofCourses} or team_id is null and ${isAnyOf('personId', idsOf(people))})`,
    )),
  ];
}

const siteBearing = (site: SiteDocument | undefined): string => JSON.stringify([site?.storage, site?.timezone]);

/** Drops what is recorded about erased people. Their directories go once they are reconciled. */
async function dropErased(db: Db, personIds: number[]): Promise<void> {
  if (personIds.length === 0) return;
  await db.deleteFrom('sweepRecord').where(isAnyOf('personId', personIds)).execute();
  await db.deleteFrom('watch').where(isAnyOf('personId', personIds)).execute();
  const isPersonal = isAnyOf('directoryId', personIds.flatMap(personalIds));
  await db.deleteFrom('forecast').where(isPersonal).execute();
  await db.deleteFrom('quotaException').where(isPersonal).execute();
  await markWhere(db, isAnyOf('personId', personIds));
}

/**
 * Stores a change and marks the directories that it may bear on. Those of a whole course are marked only if the course
 * itself now calls for something else, so that one new student costs the same in any class.
 * Returns whether the site's storage settings or time zone changed.
 */
export async function takeChange(trx: Db, change: StateChange): Promise<boolean> {
  const tags = distinct(change.courses.map(({ tag }) => tag));
  const siteBefore = siteBearing(await findSite(trx));
  const before = new Map((await loadCourses(trx, 'tag', tags)).map((course) => [course.id, bearingOf(course)]));
  await storeState(trx, change);
  await dropErased(trx, idsOf(change.people.filter(({ erased }) => erased)));

  const changed = (await loadCourses(trx, 'tag', tags)).filter((course) => bearingOf(course) !== before.get(course.id));
  await mark(trx, await idsAffected(trx, idsOf(changed), change));
  const isSiteChanged = siteBearing(await findSite(trx)) !== siteBefore;
  if (isSiteChanged) await markWhere(trx, EVERY);
  return isSiteChanged;
}
