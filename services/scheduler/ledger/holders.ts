import { type SelectQueryBuilder, sql } from 'kysely';
import type { Course, Member } from '#policy/state.ts';
import { notFound } from '#shared/problem.ts';
import type { Db, Tables } from '../tables.ts';
import { type Holder, holderOf } from './budgets.ts';

export type CourseMember = Member & { login: string; team: string | null };
type MemberQuery = SelectQueryBuilder<Tables, 'member' | 'person', CourseMember>;

/** Everyone who is or was in a course. */
export const selectMembers = (db: Db, courseId: number): MemberQuery =>
  db
    .selectFrom('member')
    .innerJoin('person', 'person.id', 'member.personId')
    .selectAll('member')
    .select(['login', sql<string | null>`(select name from team where id = team_id)`.as('team')])
    .where('courseId', '=', courseId);

/** The holder that a login or a team's name means in a course, and the person if it was a login. */
export async function findHolder(
  db: Db,
  course: Pick<Course, 'id' | 'tag'>,
  { user, team = '' }: { user?: string; team?: string },
): Promise<{ holder: Holder; member?: CourseMember }> {
  if (user) {
    const member = await selectMembers(db, course.id).where('login', '=', user.toLowerCase()).executeTakeFirst();
    if (!member) throw notFound(`${user} is not a member of ${course.tag}.`);
    return { holder: holderOf(member), member };
  }
  const teams = db
    .selectFrom('team')
    .select('id')
    .where('courseId', '=', course.id)
    .where('name', '=', team.toLowerCase());
  const found = await teams.orderBy('id', 'desc').executeTakeFirst();
  if (!found) throw notFound(`${course.tag} has no team ${team}.`);
  return { holder: { holderKind: 'team', holderId: found.id } };
}

/** In a course that works in teams, a student who is in none has no budget to use. */
export const awaitsTeam = (
  { settings }: Pick<Course, 'settings'>,
  { role, teamId }: Pick<Member, 'role' | 'teamId'>,
): boolean => settings.teams !== undefined && role === 'student' && teamId === null;
