import { type RawBuilder, sql } from 'kysely';
import { formerTag, ownGroupName, taGroupName, teamGroupName } from '#policy/group-names.ts';
import { areaRoot } from '#policy/layout.ts';
import { identityRules } from '#policy/site/people.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { lastsAt } from '../conditions.ts';
import { coursesInUse } from '../courses/store.ts';
import { loadSite } from '../site/store.ts';
import type { Db } from '../tables.ts';

// Postgres joins up whatever there is one of for each person. As rows, a large site would stall this service.

const DEFAULT_SHELL = '/bin/bash';
const NO_SHELL = '/usr/sbin/nologin';
/** No password matches it. An `x` would send PAM looking for a shadow entry. */
const NO_PASSWORD = '*';

const groupLine = (name: string, gid: number | string, members = ''): string =>
  `${name}:${NO_PASSWORD}:${gid}:${members}\n`;

/** Joins a text for everyone who has an identity and a membership that lasts, leaving out nulls. */
async function forEveryUser(db: Db, now: Date, text: RawBuilder<unknown>, separator = ''): Promise<string> {
  const { rows } = await sql<{ joined: string | null }>`
    select string_agg(${text}, ${separator} order by uid) as joined from person
    where uid is not null
      and id in (select person_id from member join course on course.id = course_id where ${lastsAt(now)})`.execute(db);
  return rows[0]?.joined ?? '';
}

/** Those whom the host knew stay the host's. */
const ifMadeByBursar = (text: RawBuilder<unknown>): RawBuilder<unknown> =>
  sql`case when host_home is null then ${text} end`;

export async function passwdFile(db: Db, stateDir: string, now: Date): Promise<string> {
  const { document } = await loadSite(db);
  const home = sql`${areaRoot(document, stateDir, 'home')} || '/' || login`;
  const shell = sql`case when suspended then ${NO_SHELL} else ${document.loginShell ?? DEFAULT_SHELL} end`;
  const line = sql`format(${`%s:${NO_PASSWORD}:%s:%s::%s:%s\n`}, login, uid, gid, ${home}, ${shell})`;
  return forEveryUser(db, now, ifMadeByBursar(line));
}

/** The logins in each course's and team's group. It is `membershipGids` turned round. */
async function membersByGid(db: Db, now: Date): Promise<Map<number, string>> {
  const { rows } = await sql<{ gid: number; logins: string }>`
    select joined.gid, string_agg(login, ',' order by uid) as logins
    from member join course on course.id = course_id join person on person.id = person_id
    left join team on team.id = team_id,
    lateral (values (course.gid), (case role when 'ta' then ta_gid end), (team.gid)) as joined (gid)
    where ${lastsAt(now)} and uid is not null and joined.gid is not null
    group by joined.gid`.execute(db);
  return new Map(rows.map(({ gid, logins }) => [gid, logins]));
}

async function courseGroups(db: Db, now: Date): Promise<{ name: string; gid: number }[]> {
  const courses = await coursesInUse(db, now);
  const newest = new Map(courses.map(({ tag, id }) => [tag, id]));
  const courseIds = courses.map(({ id }) => id);
  const teams = db.selectFrom('team').select(['courseId', 'name', 'gid']).where(isAnyOf('courseId', courseIds));
  const teamsOf = Map.groupBy(await teams.orderBy('id').execute(), ({ courseId }) => courseId);
  return courses.flatMap(({ id, tag, gid, taGid }) => {
    const name = newest.get(tag) === id ? tag : formerTag(tag, id);
    return [
      { name, gid },
      { name: taGroupName(name), gid: taGid },
      ...(teamsOf.get(id) ?? []).map((team) => ({ name: teamGroupName(name, team.name), gid: team.gid })),
    ];
  });
}

export async function groupFile(db: Db, now: Date): Promise<string> {
  const { document, loginGid } = await loadSite(db);
  const mayLogIn = await forEveryUser(db, now, sql`case when not suspended then login end`, ',');
  const members = await membersByGid(db, now);
  const ownGroup = sql`format(${groupLine(ownGroupName('%s'), '%s')}, login, gid)`;
  return [
    groupLine(identityRules(document).loginGroup, loginGid, mayLogIn),
    ...(await courseGroups(db, now)).map(({ name, gid }) => groupLine(name, gid, members.get(gid))),
    await forEveryUser(db, now, ifMadeByBursar(ownGroup)),
  ].join('');
}
