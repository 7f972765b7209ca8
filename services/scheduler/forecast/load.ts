import { sql } from 'kysely';
import type { StorageApi } from '#api/storage.ts';
import { accountsOf } from '#policy/accounts.ts';
import type { Site } from '#policy/site.ts';
import { byId, indexBy, sum } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import type { Context } from '../context.ts';
import type { Db } from '../tables.ts';
import { type Class, outletsOf, weeksUntil } from './course.ts';

export interface RunningClass extends Class {
  /** By pot. */
  usedSeconds: Map<string, number>;
}

/** The live courses but the one with this tag, which the forecast replaces, and how many people they have. */
export async function loadOthers(
  db: Db,
  site: Site,
  tag: string,
  now: Date,
): Promise<{ classes: RunningClass[]; people: number }> {
  const courses = await db
    .selectFrom('course')
    .selectAll()
    .where('tag', '!=', tag)
    .where(({ eb, or }) => or([eb('endsAt', 'is', null), eb('endsAt', '>', now)]))
    .orderBy('id')
    .execute();
  const isLive = isAnyOf(
    'courseId',
    courses.map(({ id }) => id),
  );
  const members = db.selectFrom('member').where(isLive).where('leftAt', 'is', null);
  const [headcounts, { people }, spending] = await Promise.all([
    members
      .select('courseId as id')
      .select(sql<number>`count(*) filter (where role = 'student')`.as('students'))
      .select(sql<number>`count(*) filter (where role = 'ta')`.as('tas'))
      .select(sql<number>`count(distinct team_id)`.as('teams'))
      .groupBy('courseId')
      .execute(),
    members.select(sql<number>`count(distinct person_id)`.as('people')).executeTakeFirstOrThrow(),
    db
      .selectFrom('budget')
      .select(['courseId', 'pot', sql<number>`sum(used_seconds)`.as('used')])
      .where(isLive)
      .groupBy(['courseId', 'pot'])
      .execute(),
  ]);

  const [counts, spent] = [byId(headcounts), Map.groupBy(spending, ({ courseId }) => courseId)];
  const classes = courses.map((course) => {
    const { id, settings, endsAt } = course;
    const { students: enrolled = 0, tas = 0, teams = 0 } = counts.get(id) ?? {};
    // A course whose roster has not come yet will still bring the students that it announced.
    const students = enrolled || (settings.expected?.students ?? 0);
    return {
      id,
      settings,
      students,
      tas,
      outlets: outletsOf(accountsOf(site, course)),
      holders: teams || Math.ceil(students / (settings.teams?.size ?? 1)),
      weeks: weeksUntil(endsAt, now.getTime()),
      usedSeconds: new Map(spent.get(id)?.map(({ pot, used }) => [pot, used])),
    };
  });
  return { classes, people };
}

/** The size of the volumes, or null if storage cannot say. The rest of a forecast is worth having without it. */
export async function loadVolumeBytes({ peer, log }: Context): Promise<number | null> {
  try {
    const { volumes } = await peer<StorageApi>('storage')('GET /v1/storage');
    return sum(indexBy(volumes, ({ filesystem }) => filesystem).values(), ({ sizeBytes }) => sizeBytes ?? 0) || null;
  } catch (error) {
    log.warn({ err: error }, 'storage gave no volume sizes for a forecast');
    return null;
  }
}
