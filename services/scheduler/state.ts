import { sql } from 'kysely';
import type { StateChange } from '#api/events.ts';
import type { Course, Member } from '#policy/state.ts';
import { byId } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { storeState } from '#shared/db/state-tables.ts';
import { announceMovedEnds } from './capacity/store.ts';
import { forgetErased } from './erase.ts';
import { reviewJobs } from './jobs/review.ts';
import { holderOf, openBudgets } from './ledger/budgets.ts';
import { followPots, havePotsChanged } from './ledger/pots.ts';
import { carrySpending, forgetFormations } from './ledger/regroup.ts';
import type { PolicyCache } from './policy.ts';
import type { Db } from './tables.ts';

const idsOf = (rows: { id: number }[]): number[] => rows.map(({ id }) => id);

const loadCourses = (trx: Db, ids: number[]): Promise<Course[]> =>
  trx.selectFrom('course').selectAll().where(isAnyOf('id', ids)).execute();

/**
 * `members` are as an event has them. A late event still counts, so the order of arrival makes no difference.
 * Returns the ids of the budgets that have less left than before.
 */
async function updateBudgets(
  trx: Db,
  course: Course,
  before: Course | undefined,
  members: Member[],
  now: Date,
): Promise<number[]> {
  if (before && havePotsChanged(before.settings, course.settings)) await followPots(trx, course, now);
  await openBudgets(trx, course, members.map(holderOf));

  const hasDroppedTeams = before?.settings.teams && !course.settings.teams;
  const everyone = trx.selectFrom('member').selectAll().where('courseId', '=', course.id);
  const concerned = hasDroppedTeams ? [...members, ...(await everyone.execute())] : members;
  const students = concerned.filter(({ role, leftAt }) => role === 'student' && leftAt === null);
  return carrySpending(trx, course, [...byId(students).values()], now);
}

/** Takes in a change from accounts, and brings budgets and unfinished jobs into line with it. */
export async function applyState(trx: Db, policies: PolicyCache, change: StateChange, now: Date): Promise<void> {
  const siteBefore = await trx.selectFrom('site').select('version').executeTakeFirst();
  const before = byId(await loadCourses(trx, idsOf(change.courses)));
  await forgetErased(
    trx,
    change.people.filter(({ erased }) => erased),
  );
  await forgetFormations(trx, change.teams);
  await storeState(trx, change);
  const courses = await loadCourses(trx, idsOf(change.courses));

  const members = Map.groupBy(change.members, ({ courseId }) => courseId);
  const poorer: number[][] = [];
  for (const course of courses) {
    poorer.push(await updateBudgets(trx, course, before.get(course.id), members.get(course.id) ?? [], now));
  }

  const hasMovedEnd = ({ id, endsAt }: Course): boolean => endsAt?.getTime() !== before.get(id)?.endsAt?.getTime();
  await announceMovedEnds(trx, idsOf(courses.filter(hasMovedEnd)));

  const redefined = courses.filter(({ id, version }) => version !== before.get(id)?.version);
  const personIds = [...idsOf(change.people), ...change.members.map(({ personId }) => personId)];
  const concerned =
    change.site.version > (siteBefore?.version ?? 0)
      ? sql<boolean>`true`
      : sql<boolean>`(${isAnyOf('job.courseId', idsOf(redefined))} or ${isAnyOf('job.personId', personIds)}
          or ${isAnyOf('job.budgetId', poorer.flat())})`;
  await reviewJobs(trx, policies, concerned, now);
}
