import { byId, distinct, groupBy, mustGet } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { holderId, holderKind } from '../ledger/budgets.ts';
import type { PolicyCache } from '../policy.ts';
import type { Budget, Db } from '../tables.ts';
import type { Seat, Standing, UnfinishedJob } from './standing.ts';

function loadUnfinishedJobs(db: Db, personIds: number[], teamIds: number[]): Promise<UnfinishedJob[]> {
  return db
    .selectFrom('job')
    .innerJoin('person', 'person.id', 'job.personId')
    .select(['job.id', 'personId', 'login', 'teamId', 'budgetId', 'pool', 'priority', 'state'])
    .select(['timeLimitSeconds', 'heldSeconds', 'run'])
    .where('endedAt', 'is', null)
    .where(({ or }) => or([isAnyOf('personId', personIds), isAnyOf('teamId', teamIds)]))
    .execute();
}

/** The standing of each of these logins that is in any course. */
export async function loadStandings(db: Db, policies: PolicyCache, logins: string[]): Promise<Map<string, Standing>> {
  // One row for each budget of each membership.
  const rows = await db
    .selectFrom('person')
    .innerJoin('member', 'member.personId', 'person.id')
    .innerJoin('course', 'course.id', 'member.courseId')
    .innerJoin('budget', (join) => join.on('budget.holderId', '=', holderId).on('budget.holderKind', '=', holderKind))
    .leftJoin('team', 'team.id', 'member.teamId')
    .leftJoin('quotaStanding', 'quotaStanding.personId', 'person.id')
    .select(({ selectFrom }) => selectFrom('site').select('version').as('siteVersion'))
    .select(['member.personId', 'login', 'uid', 'person.suspended', 'over', 'course.version as courseVersion'])
    .select(['member.id as memberId', 'role', 'teamId', 'team.name as teamName', 'extendedTo', 'leftAt'])
    .selectAll('budget')
    .where(isAnyOf('login', distinct(logins)))
    .orderBy('course.id', 'desc')
    .execute();
  if (!rows[0]) return new Map();

  const courses = rows.map(({ courseId: id, courseVersion: version }) => ({ id, version }));
  const policy = await policies.at(db, { site: rows[0].siteVersion ?? 0, courses });
  const teamIds = distinct(rows.flatMap(({ teamId }) => teamId ?? []));
  const jobs = await loadUnfinishedJobs(db, distinct(rows.map(({ personId }) => personId)), teamIds);
  const jobsByPerson = groupBy(jobs, ({ personId }) => personId);
  const jobsByTeam = groupBy(jobs, ({ teamId }) => teamId);
  for (const teamId of teamIds) if (!jobsByTeam.has(teamId)) jobsByTeam.set(teamId, []);
  const budgets = byId<Budget>(rows);

  const standings = new Map<string, Standing>();
  for (const { id: budgetId, personId, login, uid, suspended, over, memberId, teamId, teamName, ...row } of rows) {
    const standing: Standing = standings.get(login) ?? {
      person: { id: personId, login, uid, suspended },
      timezone: policy.site.timezone,
      overQuota: over,
      seats: [],
      jobs: jobsByPerson.get(personId) ?? [],
    };
    standings.set(login, standing);
    let seat: Seat | undefined = standing.seats.at(-1);
    if (seat?.member.id !== memberId) {
      const member = { id: memberId, role: row.role, teamId, extendedTo: row.extendedTo, leftAt: row.leftAt };
      const teamJobs = teamId === null ? [] : mustGet(jobsByTeam, teamId);
      seat = { course: policy.course(row.courseId), member, teamName, budgets: [], teamJobs };
      standing.seats.push(seat);
    }
    seat.budgets.push(mustGet(budgets, budgetId));
  }
  return standings;
}
