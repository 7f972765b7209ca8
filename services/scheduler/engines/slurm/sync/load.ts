import { sql } from 'kysely';
import { hasPassed } from '#policy/state.ts';
import { distinct, sum } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { refusalOf } from '../../../admission/check.ts';
import { loadStandings } from '../../../admission/load.ts';
import { pursesOf } from '../../../admission/standing.ts';
import { remainingSeconds } from '../../../ledger/balance.ts';
import { holderId, holderKind } from '../../../ledger/budgets.ts';
import { runLimitSeconds } from '../../../ledger/settle.ts';
import type { PolicyCache } from '../../../policy.ts';
import type { Db } from '../../../tables.ts';
import { billingOf } from '../config.ts';
import { toMinutes } from '../units.ts';
import type { Access } from './accounts.ts';

/** For this long after a course's end, the hook still tells its members why they cannot submit. */
const EXPLAINED_MS = 14 * 86_400_000;

/** How far jobs and the ledger have got. A budget changes only with one of them. */
export interface Marks {
  revision: number;
  ledgerId: number;
}

export async function loadMarks(db: Db): Promise<Marks> {
  const { rows } = await sql<Marks>`select
    (select coalesce(max(revision), 0) from job) as revision,
    (select coalesce(max(id), 0) from ledger) as ledger_id`.execute(db);
  return rows[0] as Marks;
}

export async function budgetsChangedSince(db: Db, { revision, ledgerId }: Marks): Promise<number[]> {
  const rows = await db
    .selectFrom('job')
    .select('budgetId')
    .where('revision', '>', revision)
    .union(db.selectFrom('ledger').select('budgetId').where('id', '>', ledgerId))
    .execute();
  return rows.map(({ budgetId }) => budgetId);
}

async function loadLogins(db: Db, budgetIds: number[] | 'all', now: Date): Promise<string[]> {
  const since = new Date(now.getTime() - EXPLAINED_MS);
  const members = db
    .selectFrom('member')
    .innerJoin('person', 'person.id', 'member.personId')
    .innerJoin('course', 'course.id', 'member.courseId')
    .select('login')
    .where('leftAt', 'is', null)
    .where(sql<boolean>`(course.ends_at is null or greatest(course.ends_at, extended_to) > ${since})`);
  const query =
    budgetIds === 'all'
      ? members
      : members
          .innerJoin('budget', (join) =>
            join
              .onRef('budget.courseId', '=', 'member.courseId')
              .on('budget.holderId', '=', holderId)
              .on('budget.holderKind', '=', holderKind),
          )
          .where(isAnyOf('budget.id', budgetIds));
  return distinct((await query.execute()).map(({ login }) => login));
}

/** Every account of the people who draw on these budgets, as of one instant. */
export function loadAccesses(db: Db, policies: PolicyCache, budgetIds: number[] | 'all', now: Date): Promise<Access[]> {
  return db
    .transaction()
    .setIsolationLevel('repeatable read')
    .execute(async (trx) => {
      const standings = await loadStandings(trx, policies, await loadLogins(trx, budgetIds, now), now);
      const waiting = await trx
        .selectFrom('job')
        .select(['budgetId', 'resources', 'timeLimitSeconds', 'heldSeconds'])
        .where('endedAt', 'is', null)
        .where('state', '=', 'waiting')
        .where('priority', '=', 'batch')
        .execute();
      const waitingByBudget = Map.groupBy(waiting, ({ budgetId }) => budgetId);

      return [...standings.values()].flatMap((standing) => {
        const { login, uid } = standing.person;
        if (uid === null) return [];
        return pursesOf(standing).map((purse) => {
          const jobs = waitingByBudget.get(purse.budget.id) ?? [];
          const hours = {
            freeMinutes: Math.floor(remainingSeconds(purse.budget, purse.seat.course.settings) / 60),
            waitingMinutes: sum(jobs, (job) => toMinutes(runLimitSeconds(job)) * billingOf(job.resources)),
          };
          return { ...purse, login, uid, hours, refusal: refusalOf(purse, standing, now) };
        });
      });
    });
}

export async function loadLiveCourseIds(db: Db, now: Date): Promise<number[]> {
  const courses = await db.selectFrom('course').select(['id', 'endsAt']).execute();
  return courses.filter(({ endsAt }) => !hasPassed(endsAt, now)).map(({ id }) => id);
}
