import { createHash } from 'node:crypto';
import { courseEnd } from '#policy/calendar.ts';
import type { CourseDefinition, CourseSettings } from '#policy/course.ts';
import { type Course, hasPassed, type Member, type Team } from '#policy/state.ts';
import { distinct, indexBy, mustGet } from '#shared/collections.ts';
import type { Origin } from '#shared/http/caller.ts';
import { Problem } from '#shared/problem.ts';
import { commitChange, courseSubject } from '../changes.ts';
import { dispenser, takeNumber, takeNumbers } from '../counters.ts';
import { findOrCreatePeople } from '../identity/people.ts';
import { allocateUnixIds } from '../identity/unix-ids.ts';
import { loadSite } from '../site/store.ts';
import type { Db } from '../tables.ts';
import { checkDefinition } from './check.ts';
import { rollOf } from './roll.ts';
import { findCourse } from './store.ts';

const digestOf = (definition: CourseDefinition): string =>
  createHash('sha256').update(JSON.stringify(definition)).digest('hex');

function settingsOf({ tas: _tas, students: _students, teams, ...rest }: CourseDefinition): CourseSettings {
  return { ...rest, ...(teams && { teams: { size: teams.size } }) };
}

export async function createCourse(
  trx: Db,
  document: unknown,
  origin: Origin,
  now: Date,
): Promise<{ course: Course; isNew: boolean }> {
  const site = await loadSite(trx);
  const definition = checkDefinition(document, site.document, now);
  const { tag } = definition;
  const digest = digestOf(definition);

  const existing = await findCourse(trx, tag);
  if (existing && !hasPassed(existing.endsAt, now)) {
    const stored = await trx
      .selectFrom('definition')
      .select('digest')
      .where('courseId', '=', existing.id)
      .executeTakeFirst();
    if (stored?.digest === digest) return { course: existing, isNew: false };
    throw new Problem(
      409,
      'course_exists',
      `A different course ${tag} is live. Change it with PUT, or choose another tag.`,
    );
  }

  const roll = rollOf(definition, site.document.mailDomains);
  const teamNames = distinct([...roll.values()].flatMap(({ team }) => team ?? []));
  const version = await takeNumber(trx, 'version');
  const people = await findOrCreatePeople(trx, site.document, [...roll.keys()], version);
  const nextGid = dispenser(await allocateUnixIds(trx, site.document, 2 + teamNames.length));
  const nextTeamId = dispenser(await takeNumbers(trx, 'team', teamNames.length));
  const nextMemberId = dispenser(await takeNumbers(trx, 'member', roll.size));

  const [firstType = null, ...otherTypes] = Object.keys(definition.jobTypes);
  const course: Course = {
    id: await takeNumber(trx, 'course'),
    version,
    tag,
    settings: settingsOf(definition),
    bareJobType: otherTypes.length === 0 ? firstType : null,
    endsAt: courseEnd(definition, site.document),
    suspended: false,
    gid: nextGid(),
    taGid: nextGid(),
  };
  const teams = teamNames.map(
    (name): Team => ({ id: nextTeamId(), version, courseId: course.id, name, gid: nextGid() }),
  );
  const teamsByName = indexBy(teams, ({ name }) => name);
  const members = [...roll].map(
    ([login, { role, team }]): Member => ({
      id: nextMemberId(),
      version,
      courseId: course.id,
      personId: mustGet(people, login).id,
      role,
      teamId: team === null ? null : mustGet(teamsByName, team).id,
      extendedTo: null,
      leftAt: null,
    }),
  );

  await commitChange(
    trx,
    { site, courses: [course], teams, people: [...people.values()], members },
    { origin, subject: courseSubject(course.id), deed: { action: 'course.create', subject: tag, courseId: course.id } },
  );
  await trx.insertInto('definition').values({ courseId: course.id, digest }).execute();
  return { course, isNew: true };
}
