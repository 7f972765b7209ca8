import { sql } from 'kysely';
import type { QuotaStanding } from '#api/events.ts';
import type { Account } from '#policy/accounts.ts';
import { distinct } from '#shared/collections.ts';
import { prepared } from '#shared/db/database.ts';
import { loadRuntimeExceptions } from '../capacity/store.ts';
import { TAKES_SLOT } from '../jobs/migration.ts';
import { holderId, holderKind } from '../ledger/budgets.ts';
import type { PolicyCache } from '../policy.ts';
import type { Budget, Db } from '../tables.ts';
import { type HoldingJob, withHolders } from './hours.ts';
import type { Refusal } from './refusal.ts';
import type { Seat, SlotJob, Standing } from './standing.ts';

const MAX_HOLDERS_NAMED = 5;

/** One budget of one membership. */
interface Row extends Budget, Omit<Seat['member'], 'id'>, Omit<Standing['person'], 'id'> {
  personId: number;
  memberId: number;
  teamName: string | null;
  over: QuotaStanding['over'];
  submitted: Record<string, number> | null;
  siteVersion: number;
  courseVersion: number;
  mayHaveException: boolean;
}

/** `offset 0` keeps each step a lookup. Free to join, Postgres reads whole tables until a site has many thousands. */
async function loadRows(db: Db, logins: string[], now: Date): Promise<Row[]> {
  const { rows } = await sql<Row>`${prepared}
    select budget.*, member.person_id, login, uid, person.suspended, member.id as member_id, role, team_id,
      extended_to, left_at, course.version as course_version,
      (select version from site) as site_version,
      (select name from team where id = team_id) as team_name,
      (select over from quota_standing where person_id = person.id) as over,
      (select json_object_agg(pool, jobs) from backlog where person_id = person.id) as submitted,
      course.id = any(array(
        select (seating ->> 'courseId')::integer from booking
        where ends_at > ${now} and seating ->> 'maxRuntimeSeconds' is not null
      )) as may_have_exception
    from unnest(${distinct(logins)}::text[]) as wanted (name),
      lateral (select * from person where login = wanted.name offset 0) as person,
      lateral (select * from member where person_id = person.id offset 0) as member,
      lateral (select * from course where id = member.course_id offset 0) as course,
      lateral (select * from budget where holder_id = ${holderId} and holder_kind = ${holderKind} offset 0) as budget
    order by course.id desc`.execute(db);
  return rows;
}

/** These people's jobs that take a slot. Of a team's, one waiting session a member is enough to name. */
async function loadSlotJobs(db: Db, personIds: number[], teamIds: number[]): Promise<SlotJob[]> {
  if (personIds.length + teamIds.length === 0) return [];
  const takesSlot = sql.raw(TAKES_SLOT);
  const { rows } = await sql<SlotJob>`${prepared}
    select distinct on (id) id, person_id, team_id, pool, priority, state, resources, time_limit_seconds, held_seconds,
      stop_request, run, (select login from person where person.id = person_id) as login
    from (
      select * from job where ${takesSlot} and person_id = any(${personIds})
      union all
      (select distinct on (team_id, person_id, case when state = 'running' then id end) * from job
        where ${takesSlot} and team_id = any(${teamIds}))
    ) as job`.execute(db);
  return rows;
}

const isInteractive = ({ priority }: Account): boolean => priority === 'interactive';
const isLimited = (account: Account): boolean => isInteractive(account) && Object.keys(account.perUser).length > 0;

/** Only interactive jobs are refused for other jobs, and only by a team or a limit, so the rest are not loaded. */
export async function addSlotJobs(db: Db, standings: Standing[]): Promise<void> {
  const limited = standings.filter(({ seats }) => seats.some(({ course }) => course.accounts.some(isLimited)));
  const inTeams = standings.flatMap(({ seats }) => seats.filter(({ course }) => course.accounts.some(isInteractive)));
  const teamJobs = new Map(
    inTeams.flatMap(({ member: { teamId } }): [number, SlotJob[]][] => (teamId === null ? [] : [[teamId, []]])),
  );
  const personIds = limited.map(({ person }) => person.id);
  const jobs = await loadSlotJobs(db, personIds, [...teamJobs.keys()]);

  const byPerson = Map.groupBy(jobs, ({ personId }) => personId);
  for (const standing of limited) standing.jobs = byPerson.get(standing.person.id) ?? [];
  for (const job of jobs) teamJobs.get(job.teamId ?? 0)?.push(job);
  for (const seat of inTeams) seat.teamJobs = teamJobs.get(seat.member.teamId ?? 0) ?? [];
}

/** Standings without their slot jobs, which is enough to judge anything but an interactive job's turn. */
export async function loadSeats(
  db: Db,
  policies: PolicyCache,
  logins: string[],
  now: Date,
): Promise<Map<string, Standing>> {
  const rows = await loadRows(db, logins, now);
  if (!rows[0]) return new Map();
  const courses = rows.map(({ courseId: id, courseVersion: version }) => ({ id, version }));
  const policy = await policies.at(db, { site: rows[0].siteVersion, courses });
  const exceptions = rows.some((row) => row.mayHaveException) ? await loadRuntimeExceptions(db, now) : [];

  const standings = new Map<string, Standing>();
  const budgets = new Map<number, Budget>();
  for (const row of rows) {
    const standing = standings.getOrInsertComputed(row.login, () => ({
      person: { id: row.personId, login: row.login, uid: row.uid, suspended: row.suspended },
      timezone: policy.site.timezone,
      engine: policy.site.engine,
      overQuota: row.over,
      seats: [],
      submitted: new Map(Object.entries(row.submitted ?? {})),
      jobs: [],
    }));
    let seat: Seat | undefined = standing.seats.at(-1);
    if (seat?.member.id !== row.memberId) {
      seat = {
        course: policy.course(row.courseId),
        member: {
          id: row.memberId,
          role: row.role,
          teamId: row.teamId,
          extendedTo: row.extendedTo,
          leftAt: row.leftAt,
        },
        teamName: row.teamName,
        budgets: [],
        teamJobs: [],
        runtimeExceptions: exceptions.filter(({ courseId }) => courseId === row.courseId),
      };
      standing.seats.push(seat);
    }
    const budget = budgets.get(row.id) ?? row;
    budgets.set(budget.id, budget);
    seat.budgets.push(budget);
  }
  return standings;
}

/** The standing of each of these logins that is in any course. */
export async function loadStandings(
  db: Db,
  policies: PolicyCache,
  logins: string[],
  now: Date = new Date(),
): Promise<Map<string, Standing>> {
  const standings = await loadSeats(db, policies, logins, now);
  await addSlotJobs(db, [...standings.values()]);
  return standings;
}

/** Looks up who holds the hours that these refusals lack, and returns a function that writes it into one. */
export async function nameHolders(
  db: Db,
  refusals: Refusal[],
  exceptNumber = 0,
): Promise<(refusal: Refusal) => Refusal> {
  const budgetIds = distinct(refusals.flatMap(({ heldIn }) => heldIn ?? []));
  if (budgetIds.length === 0) return (refusal) => refusal;
  const { rows } = await sql<HoldingJob & { budgetId: number }>`
    select budget_id, job.id as job_id, held_seconds, (select login from person where id = person_id) as owner
    from unnest(${budgetIds}::integer[]) as wanted (id), lateral (
      select * from job where budget_id = wanted.id and ended_at is null and number <> ${exceptNumber}
      order by number limit ${MAX_HOLDERS_NAMED}
    ) as job`.execute(db);
  const holders = Map.groupBy(rows, ({ budgetId }) => budgetId);
  return (refusal) => {
    const jobs = holders.get(refusal.heldIn ?? 0) ?? [];
    return withHolders(
      refusal,
      jobs.map(({ budgetId: _, ...job }) => job),
    );
  };
}
