import type { CourseDefinition } from '#policy/course.ts';
import type { Course } from '#policy/state.ts';
import type { Db } from '../tables.ts';

/** The course as it is now. Those whom its directory group added are named only in their teams, so they go on following it. */
export async function exportCourse(db: Db, { id, settings }: Course): Promise<CourseDefinition> {
  const members = await db
    .selectFrom('member')
    .innerJoin('memberRecord', 'memberRecord.memberId', 'member.id')
    .innerJoin('person', 'person.id', 'member.personId')
    .leftJoin('team', 'team.id', 'member.teamId')
    .select(['person.login', 'member.role', 'team.name as team', 'memberRecord.isFollower'])
    .where('member.courseId', '=', id)
    .where('member.leftAt', 'is', null)
    .orderBy('person.login')
    .execute();
  const loginsOf = (some: typeof members): string[] => some.map(({ login }) => login);
  const teams = [...Map.groupBy(members, ({ team }) => team)].flatMap(([team, some]) =>
    team === null ? [] : [[team, loginsOf(some)]],
  );
  const isListed = ({ role, isFollower }: (typeof members)[number]): boolean =>
    role === 'student' && !(isFollower && settings.directoryGroup !== undefined);
  return {
    ...settings,
    ...(settings.teams && { teams: { ...settings.teams, members: Object.fromEntries(teams) } }),
    tas: loginsOf(members.filter(({ role }) => role === 'ta')),
    students: loginsOf(members.filter(isListed)),
  };
}
