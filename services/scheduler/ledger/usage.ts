import { sql } from 'kysely';
import type { Balance, CourseUsage } from '#api/scheduler/usage.ts';
import { potsOf } from '#policy/accounts.ts';
import { sum } from '#shared/collections.ts';
import type { CoursePolicy } from '../policy.ts';
import type { Db } from '../tables.ts';
import { balanceOf } from './balance.ts';
import { type Holder, holderId, holderKey, holderKind, loadBudgetsOf } from './budgets.ts';

export const lastRunAt = sql<Date | null>`(select max(started_at) from run where member_id = member.id)`;
export const ownUse = sql<number>`(
  select coalesce(sum(case kind when 'charge' then seconds else -seconds end), 0) from ledger where member_id = member.id)`;

/** Loads these holders' budgets, and returns a function that gives one holder's balances. */
export async function balancesIn(
  db: Db,
  course: CoursePolicy,
  holders: Holder[],
): Promise<(holder: Holder) => Balance[]> {
  const pots = potsOf(course.settings);
  const budgets = Map.groupBy(
    (await loadBudgetsOf(db, holders)).filter(({ pot }) => pots.includes(pot)),
    holderKey,
  );
  return (holder) =>
    (budgets.get(holderKey(holder)) ?? []).map((budget) => ({
      accounts: course.accounts.filter(({ pot }) => pot === budget.pot).map(({ name }) => name),
      ...balanceOf(budget, course.settings),
    }));
}

export async function loadDays(db: Db, courseId: number): Promise<CourseUsage['days']> {
  const rows = await db.selectFrom('dailyUse').selectAll().where('courseId', '=', courseId).orderBy('date').execute();
  return [...Map.groupBy(rows, ({ date }) => date)].map(([date, ofDay]) => ({
    date,
    usedSeconds: sum(ofDay, ({ seconds }) => seconds),
    byJobType: Object.fromEntries(ofDay.map(({ jobType, seconds }) => [jobType, seconds])),
  }));
}

type Counts = Pick<CourseUsage, 'students' | 'neverStarted' | 'heldSeconds' | 'runningJobs' | 'waitingJobs'>;

export async function loadCounts(db: Db, courseId: number): Promise<Counts> {
  const { rows } = await sql<Counts>`select * from (
      select count(*) as students, count(*) filter (where ${lastRunAt} is null) as never_started
      from member where course_id = ${courseId} and role = 'student' and left_at is null
    ) as people, (
      select coalesce(sum(held_seconds), 0) as held_seconds,
        count(*) filter (where state = 'running') as running_jobs, count(*) filter (where state = 'waiting') as waiting_jobs
      from job where course_id = ${courseId} and ended_at is null
    ) as jobs`.execute(db);
  return rows[0] as Counts;
}

type HolderRow = Holder & { holder: string; members: string[]; lastRunAt: Date | null };

/** Holders come by kind, then by name. Both are in the sort key, since a team may be called what a login is. */
export async function loadHolders(db: Db, course: CoursePolicy, after: string[], limit: number): Promise<HolderRow[]> {
  const { rows } = await sql<HolderRow>`select * from (
      select ${holderKind} as holder_kind, ${holderId} as holder_id, coalesce(team.name, login) as holder,
        array_agg(login order by login) as members, max(${lastRunAt}) as last_run_at
      from member join person on person.id = person_id left join team on team.id = team_id
      where member.course_id = ${course.id} and left_at is null
      group by 1, 2, 3
    ) as holder
    where (holder_kind = 'ta', holder) > (${after[0] === 'ta'}, ${after[1] ?? ''})
      and (holder_kind <> 'student' or ${course.settings.teams === undefined})
    order by holder_kind = 'ta', holder limit ${limit}`.execute(db);
  return rows;
}
