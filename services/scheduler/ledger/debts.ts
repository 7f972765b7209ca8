import { type Expression, type SqlBool, sql } from 'kysely';
import { potOf } from '#policy/accounts.ts';
import type { CourseSettings } from '#policy/course.ts';
import { indexBy } from '#shared/collections.ts';
import { prepared } from '#shared/db/database.ts';
import { isAnyOf, upsertRows } from '#shared/db/rows.ts';
import { SYSTEM } from '#shared/http/caller.ts';
import type { Budget, Db } from '../tables.ts';
import { remainingSeconds } from './balance.ts';
import { budgetKey, type Holder, loadBudgetsOf, saveHolds } from './budgets.ts';
import { type NewEntry, postWithNote } from './entries.ts';
import type { Debt } from './tables.ts';

/*
 * What members bring along may be more than their new budget has free. Posting it all would take used + held past
 * granted, and dropping the rest would make hours. So the rest is owed, and paid out of the first hours that come free.
 */

type Owed = Debt & { settings: CourseSettings };

export const CARRIED_NOTE = { by: SYSTEM, reason: "Its members' shares of what they had spent before." };

/** Replaces what these holders owe for these job types. */
export async function saveDebts(trx: Db, debts: Debt[]): Promise<void> {
  if (debts.length === 0) return;
  await upsertRows(trx, 'debt', debts, { key: ['holderId', 'holderKind', 'jobType'] });
  await trx.deleteFrom('debt').where('seconds', '=', 0).execute();
}

async function loadDebts(trx: Db, condition: Expression<SqlBool>): Promise<Owed[]> {
  const { rows } = await sql<Owed>`${prepared}
    select debt.*, settings from debt join course on course.id = course_id where ${condition} order by job_type`.execute(
    trx,
  );
  // The hours of a job type that the course has dropped stay where they are.
  return rows.filter(({ settings, jobType }) => Object.hasOwn(settings.jobTypes, jobType));
}

/** Pays as much as these budgets have free, and returns the ids of those that paid. */
async function pay(trx: Db, debts: Owed[], budgets: Budget[], now: Date): Promise<number[]> {
  const byKey = indexBy(budgets, (budget) => budgetKey(budget, budget.pot));
  const entries: NewEntry[] = [];
  const rest: Debt[] = [];
  for (const { settings, ...debt } of debts) {
    const { courseId, jobType } = debt;
    const budget = byKey.get(budgetKey(debt, potOf(settings, jobType)));
    const seconds = budget && Math.min(debt.seconds, remainingSeconds(budget, settings));
    if (!seconds) continue;
    budget.usedSeconds += seconds;
    entries.push({ courseId, budgetId: budget.id, kind: 'carried', seconds, at: now, jobType });
    rest.push({ ...debt, seconds: debt.seconds - seconds });
  }
  await postWithNote(trx, entries, CARRIED_NOTE);
  await saveDebts(trx, rest);
  return entries.map(({ budgetId }) => budgetId);
}

/** Call it in the transaction that frees hours of these holders, once their budgets are saved. */
export async function collectDebts(trx: Db, holders: Iterable<Holder>, now: Date): Promise<void> {
  const ids = Array.from(holders, ({ holderId }) => holderId);
  const debts = await loadDebts(trx, isAnyOf('holderId', ids));
  if (debts.length > 0) await pay(trx, debts, await loadBudgetsOf(trx, debts), now);
}

/** Saves holds that may have shrunk, so that what they free goes to debts before any new job can take it. */
export async function releaseHolds(trx: Db, budgets: Map<number, Budget>, now: Date): Promise<void> {
  await saveHolds(trx, budgets.values());
  await collectDebts(trx, budgets.values(), now);
}

/** Collects from all of a course's holders. */
export async function collectCourseDebts(trx: Db, courseId: number, now: Date): Promise<void> {
  const debts = await loadDebts(trx, sql`course_id = ${courseId}`);
  if (debts.length > 0) await pay(trx, debts, await loadBudgetsOf(trx, debts), now);
}

/** The same, but ahead of jobs that have not begun. The jobs of the budgets whose ids it returns must be reviewed. */
export async function collectAheadOfQueue(trx: Db, courseId: number, now: Date): Promise<number[]> {
  const debts = await loadDebts(trx, sql`course_id = ${courseId}`);
  if (debts.length === 0) return [];
  const budgets = await loadBudgetsOf(trx, debts);
  const budgetIds = budgets.map(({ id }) => id);
  const { rows } = await sql<{ budgetId: number; seconds: number }>`
    select budget_id, sum(held_seconds) as seconds from job
    where ${isAnyOf('budgetId', budgetIds)} and ended_at is null and run_count > 0 group by budget_id`.execute(trx);
  const begun = indexBy(rows, ({ budgetId }) => budgetId);
  const withoutQueue = budgets.map((budget) => ({ ...budget, heldSeconds: begun.get(budget.id)?.seconds ?? 0 }));
  return pay(trx, debts, withoutQueue, now);
}
