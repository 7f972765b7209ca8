import { sql } from 'kysely';
import Type from 'typebox';
import type { memberOperations } from '#api/accounts/members.ts';
import { isPastKeeping, readEnding } from '#policy/calendar.ts';
import { teamGroupName } from '#policy/group-names.ts';
import { accessEnd, type Course } from '#policy/state.ts';
import { distinct, indexBy } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import type { Handlers } from '#shared/http/implement.ts';
import { paginate } from '#shared/http/pages.ts';
import { invalid, notFound, Problem } from '#shared/problem.ts';
import { courseSubject, type Written, write } from '../changes.ts';
import { type CourseChange, changeCourse, type Outcome, type Writer } from '../courses/change.ts';
import { assertHasTeams, assertLive, loadCourse } from '../courses/store.ts';
import { writerOf } from '../courses/writer.ts';
import { identify } from '../identity/identify.ts';
import { loadSite } from '../site/store.ts';
import type { Db, Parts } from '../tables.ts';
import type { Wish } from './roll.ts';

interface Membership {
  extendedTo: Date | null;
  leftAt: Date | null;
  isFollower: boolean;
}

async function loadMemberships(trx: Db, course: Course, logins: string[]): Promise<Map<string, Membership>> {
  const rows = await trx
    .selectFrom('person')
    .innerJoin('member', 'member.personId', 'person.id')
    .innerJoin('memberRecord', 'memberRecord.memberId', 'member.id')
    .select(['login', 'extendedTo', 'leftAt', 'isFollower'])
    .where('member.courseId', '=', course.id)
    .where(isAnyOf('login', logins))
    .execute();
  return indexBy(rows, ({ login }) => login);
}

const notAMember = (login: string, { tag }: Course): Problem => notFound(`${login} is not a member of ${tag}.`);

function readExtension(ends: string, course: Course, { site, now }: Writer): Date {
  const wrong = (message: string): Problem => invalid([{ path: 'extendedTo', message }]);
  const end = readEnding(ends, site.document.timezone);
  if (end === null) throw wrong('must be a date or an instant');
  if (end <= now) throw wrong('is in the past');
  if (course.endsAt === null || end <= course.endsAt) throw wrong("must be later than the course's end");
  return end;
}

async function edit(
  trx: Db,
  course: Course,
  change: Omit<CourseChange, 'before' | 'after'>,
  writer: Writer,
): Promise<Written<Outcome['report']>> {
  const { report } = await changeCourse(trx, { ...change, before: course, after: course }, writer);
  const [conflict] = report.conflicts;
  if (conflict) throw new Problem(409, 'cannot_move', `Nothing was changed: ${conflict.login} ${conflict.reason}.`);
  return { answer: report, subject: courseSubject(course.id) };
}

export const memberHandlers = (parts: Parts): Handlers<typeof memberOperations> => ({
  async 'GET /v1/courses/{tag}/members'({ params, query }) {
    const course = await loadCourse(parts.db, params.tag);
    let members = parts.db
      .selectFrom('member')
      .innerJoin('person', 'person.id', 'member.personId')
      .leftJoin('team', 'team.id', 'member.teamId')
      .select(['login', 'uid', 'suspended', 'role', 'extendedTo', 'team.name as team'])
      .where('member.courseId', '=', course.id)
      .where('leftAt', 'is', null)
      .orderBy('login');
    if (query.role) members = members.where('role', '=', query.role);
    if (query.team) members = members.where('team.name', '=', query.team);
    if (query.search) members = members.where(sql<boolean>`strpos(login, ${query.search.toLowerCase()}) > 0`);
    return paginate(
      query,
      Type.String(),
      async ({ after = '', fetch }) => {
        const rows = await members.where('login', '>', after).limit(fetch).execute();
        return rows.map((row) => ({
          ...row,
          extendedTo: row.extendedTo?.toISOString() ?? null,
          pending: row.uid === null,
        }));
      },
      ({ login }) => login,
    );
  },

  async 'PUT /v1/courses/{tag}/members/{login}'(call) {
    const { role, team, extendedTo } = call.body;
    const { logins, refused, onHost } = await identify(parts.db, (await loadSite(parts.db)).document, [
      call.params.login,
    ]);
    const login = logins.get(call.params.login);
    if (!login) throw invalid([{ path: 'login', message: refused.get(call.params.login) ?? 'is not known' }]);

    return write(parts, call, async (trx, now) => {
      const course = await loadCourse(trx, call.params.tag);
      const writer = writerOf(call, await loadSite(trx), now);
      const member = (await loadMemberships(trx, course, [login])).get(login);
      // After a course's end, its members can still be given more time while their files are kept.
      const mayExtend = member?.leftAt === null && !isPastKeeping(accessEnd(course, member), writer.site.document, now);
      if (extendedTo === undefined || !mayExtend) assertLive(course, now);
      if (team) assertHasTeams(course);
      const wish: Wish = {
        login,
        role,
        team,
        extendedTo: typeof extendedTo === 'string' ? readExtension(extendedTo, course, writer) : extendedTo,
        isByHand: role !== undefined || (team === undefined && extendedTo === undefined),
      };
      const action = member?.leftAt === null ? 'member.update' : 'member.add';
      return edit(trx, course, { action, wishes: { source: 'edit', listed: [wish] }, onHost }, writer);
    });
  },

  'DELETE /v1/courses/{tag}/members/{login}': (call) =>
    write(parts, call, async (trx, now) => {
      const { tag, login } = call.params;
      const course = await loadCourse(trx, tag);
      const member = (await loadMemberships(trx, course, [login])).get(login);
      if (!member) throw notAMember(login, course);
      const group = course.settings.directoryGroup;
      if (group && member.isFollower && member.leftAt === null && !call.query.force) {
        const detail = `${login} comes from the directory group ${group}, which would add them again. Remove them there, or repeat with force=true.`;
        throw new Problem(409, 'follows_directory', detail);
      }
      const wishes = { source: 'edit' as const, listed: [], remove: [login] };
      const { subject } = await edit(
        trx,
        course,
        { action: 'member.remove', wishes },
        writerOf(call, await loadSite(trx), now),
      );
      return { answer: null, subject };
    }),

  async 'GET /v1/courses/{tag}/teams'({ params, query }) {
    const course = await loadCourse(parts.db, params.tag);
    const members = sql<string[]>`array(select login from member join person on person.id = member.person_id
      where member.team_id = team.id and member.left_at is null order by login)`;
    const teams = parts.db
      .selectFrom('team')
      .innerJoin('teamRecord', 'teamRecord.teamId', 'team.id')
      .select(['name', 'label', 'isAutomatic as automatic', members.as('members')])
      .where('team.courseId', '=', course.id)
      .where('size', '>', 0)
      .orderBy('name');
    return paginate(
      query,
      Type.String(),
      async ({ after = '', fetch }) => {
        const rows = await teams.where('name', '>', after).limit(fetch).execute();
        return rows.map((team) => ({ ...team, group: teamGroupName(course.tag, team.name) }));
      },
      ({ name }) => name,
    );
  },

  'PATCH /v1/courses/{tag}/teams': (call) =>
    write(parts, call, async (trx, now) => {
      const course = await loadCourse(trx, call.params.tag);
      assertLive(course, now);
      assertHasTeams(course);
      const listed = call.body.moves.map(({ login, team }) => ({ login: login.toLowerCase(), team }));
      const logins = distinct(listed.map(({ login }) => login));
      if (logins.length < listed.length) throw invalid([{ path: 'moves', message: 'names someone twice' }]);
      const members = await loadMemberships(trx, course, logins);
      const outsider = logins.find((login) => members.get(login)?.leftAt !== null);
      if (outsider) throw notAMember(outsider, course);
      return edit(
        trx,
        course,
        { action: 'team.move', wishes: { source: 'edit', listed } },
        writerOf(call, await loadSite(trx), now),
      );
    }),
});
