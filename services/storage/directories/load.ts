import { sql } from 'kysely';
import { byId, distinct, indexBy, mustGet } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import type { Db, Directory } from '../tables.ts';
import { ownersOf } from './ids.ts';
import {
  type CourseFacts,
  type MemberFacts,
  type PersonFacts,
  type Setting,
  type TeamFacts,
  type Wanted,
  wantedForCourse,
  wantedForMember,
  wantedForPerson,
  wantedForTeam,
} from './wanted.ts';

export async function loadCourses(db: Db, by: 'id' | 'tag', values: (number | string)[]): Promise<CourseFacts[]> {
  if (values.length === 0) return [];
  return db
    .selectFrom('course')
    .selectAll()
    .select([
      sql<Date | null>`(select max(extended_to) from member where course_id = course.id and left_at is null)`.as(
        'extendedTo',
      ),
      sql<number[]>`array(select gid from course as namesake where namesake.tag = course.tag order by id)`.as(
        'tagGids',
      ),
    ])
    .where(isAnyOf(by, values))
    .orderBy('id')
    .execute();
}

export const loadDirectories = (db: Db, ids: number[]): Promise<Directory[]> =>
  db.selectFrom('directory').selectAll().where(isAnyOf('id', ids)).execute();

async function loadPeople(db: Db, ids: number[]): Promise<Map<number, PersonFacts>> {
  if (ids.length === 0) return new Map();
  const [people, memberships, entrusted] = await Promise.all([
    db.selectFrom('person').selectAll().where(isAnyOf('id', ids)).execute(),
    db
      .selectFrom('member')
      .innerJoin('course', 'course.id', 'member.courseId')
      .select(['personId', 'extendedTo', 'leftAt', 'endsAt'])
      .where(isAnyOf('personId', ids))
      .execute(),
    db
      .selectFrom('directory')
      .select('personId')
      .where(isAnyOf('personId', ids))
      .where('area', '=', 'home')
      .where('custody', '=', 'full')
      .execute(),
  ]);
  const byPerson = Map.groupBy(memberships, ({ personId }) => personId);
  const homes = new Set(entrusted.map(({ personId }) => personId));
  return byId(
    people.map((person) => ({
      memberships: byPerson.get(person.id) ?? [],
      isHomeEntrusted: homes.has(person.id),
      ...person,
    })),
  );
}

async function loadMembers(db: Db, ids: number[]): Promise<MemberFacts[]> {
  if (ids.length === 0) return [];
  return db
    .selectFrom('member')
    .innerJoin('person', 'person.id', 'member.personId')
    .selectAll('member')
    .select(['login', 'uid', 'erased'])
    .where(isAnyOf('member.id', ids))
    .execute();
}

async function loadTeams(db: Db, ids: number[]): Promise<TeamFacts[]> {
  if (ids.length === 0) return [];
  return db
    .selectFrom('team')
    .selectAll()
    .select(sql<boolean>`exists(select from member where team_id = team.id and left_at is null)`.as('hasMembers'))
    .where(isAnyOf('id', ids))
    .execute();
}

/** What these directories should be, in the order given, from the state tables alone. */
export async function loadWanted(db: Db, setting: Setting, ids: number[]): Promise<Wanted[]> {
  const [people, members, teams, exceptions] = await Promise.all([
    loadPeople(db, distinct([...ownersOf(ids, 'home'), ...ownersOf(ids, 'scratch')])),
    loadMembers(db, ownersOf(ids, 'member')),
    loadTeams(db, ownersOf(ids, 'team')),
    db.selectFrom('quotaException').selectAll().where(isAnyOf('directoryId', ids)).execute(),
  ]);
  const courseIds = distinct([...ownersOf(ids, 'course'), ...[...members, ...teams].map(({ courseId }) => courseId)]);
  const courses = byId(await loadCourses(db, 'id', courseIds));

  const all = byId([
    ...[...people.values()].flatMap((person) => [
      wantedForPerson(setting, 'home', person),
      wantedForPerson(setting, 'scratch', person),
    ]),
    ...[...courses.values()].map((course) => wantedForCourse(setting, course)),
    ...teams.map((team) => wantedForTeam(setting, mustGet(courses, team.courseId), team)),
    ...members.map((member) => wantedForMember(setting, mustGet(courses, member.courseId), member)),
  ]);
  const excepted = indexBy(exceptions, (exception) => exception.directoryId);
  return ids.flatMap((id) => {
    const wanted = all.get(id);
    return wanted ? { ...wanted, quotaBytes: excepted.get(id)?.quotaBytes ?? wanted.quotaBytes } : [];
  });
}

export interface Allotment {
  handedOutBytes: number;
  usedBytes: number;
}

/** What each course's workspaces add up to. */
export async function loadAllotments(db: Db, courseIds: number[]): Promise<Map<number | null, Allotment>> {
  if (courseIds.length === 0) return new Map();
  const rows = await db
    .selectFrom('directory')
    .leftJoin('usage', 'usage.directoryId', 'directory.id')
    .select([
      'courseId',
      sql<number>`coalesce(sum(quota_bytes), 0)`.as('handedOutBytes'),
      sql<number>`coalesce(sum(used_bytes), 0)`.as('usedBytes'),
    ])
    .where(isAnyOf('courseId', courseIds))
    .where('area', '=', 'workspace')
    .where('state', '<>', 'pending')
    .groupBy('courseId')
    .execute();
  return indexBy(rows, ({ courseId }) => courseId);
}
