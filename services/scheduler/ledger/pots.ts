import { sql } from 'kysely';
import { potOf, potsOf, SHARED_POT } from '#policy/accounts.ts';
import type { CourseSettings } from '#policy/course.ts';
import type { Course } from '#policy/state.ts';
import { byId, indexBy, mustGet, sum } from '#shared/collections.ts';
import { updateRows } from '#shared/db/rows.ts';
import { SYSTEM } from '#shared/http/caller.ts';
import type { Budget, Db } from '../tables.ts';
import { budgetKey, openBudgets, saveHolds } from './budgets.ts';
import { addedBy, type NewEntry, postWithNote, usedBy } from './entries.ts';

const layoutOf = (settings: CourseSettings): string =>
  Object.keys(settings.jobTypes)
    .map((jobType) => `${jobType}:${potOf(settings, jobType)}`)
    .join();

export const havePotsChanged = (before: CourseSettings, after: CourseSettings): boolean =>
  layoutOf(before) !== layoutOf(after);

/** Where a job type's hours belong. Undefined for one that the course has dropped, whose hours stay where they are. */
function rightPot(settings: CourseSettings, jobType: string | null): string | undefined {
  if (jobType === null) return potsOf(settings)[0] ?? SHARED_POT;
  return Object.hasOwn(settings.jobTypes, jobType) ? potOf(settings, jobType) : undefined;
}

/** When a job type gains or loses a budget of its own, its spending, top-ups and holds go with it. */
export async function followPots(trx: Db, course: Course, now: Date): Promise<void> {
  const ofCourse = trx.selectFrom('budget').selectAll().where('courseId', '=', course.id);
  // Holders that nobody draws on today may be rejoined, so they get the new pot too.
  await openBudgets(trx, course, await ofCourse.execute());
  const budgets = byId(await ofCourse.execute());
  const byKey = indexBy(budgets.values(), (budget) => budgetKey(budget, budget.pot));
  function moveOf({ budgetId, jobType }: { budgetId: number; jobType: string | null }): [Budget, Budget] | undefined {
    const from = mustGet(budgets, budgetId);
    const pot = rightPot(course.settings, jobType) ?? from.pot;
    return pot === from.pot ? undefined : [from, mustGet(byKey, budgetKey(from, pot))];
  }

  const totals = await trx
    .selectFrom('ledger')
    .select(['budgetId', 'jobType', 'kind', sql<number>`sum(seconds)`.as('seconds')])
    .where('courseId', '=', course.id)
    .groupBy(['budgetId', 'jobType', 'kind'])
    .execute();
  const entries: NewEntry[] = [];
  for (const alike of Map.groupBy(totals, ({ budgetId, jobType }) => `${budgetId} ${jobType}`).values()) {
    const [first] = alike;
    const move = first && moveOf(first);
    if (!move) continue;
    const common = { courseId: course.id, at: now, jobType: first.jobType };
    for (const [kind, seconds] of [
      ['carried', sum(alike, usedBy)],
      ['top_up', sum(alike, addedBy)],
    ] as const) {
      if (seconds === 0) continue;
      entries.push({ ...common, kind, budgetId: move[0].id, seconds: -seconds });
      entries.push({ ...common, kind, budgetId: move[1].id, seconds });
    }
  }
  await postWithNote(trx, entries, { by: SYSTEM, reason: 'A job type gained or lost a budget of its own.' });

  const unfinished = await trx
    .selectFrom('job')
    .select(['id', 'budgetId', 'jobType', 'heldSeconds'])
    .where('courseId', '=', course.id)
    .where('endedAt', 'is', null)
    .execute();
  const moved = unfinished.flatMap((job) => {
    const move = moveOf(job);
    if (!move) return [];
    move[0].heldSeconds -= job.heldSeconds;
    move[1].heldSeconds += job.heldSeconds;
    return { id: job.id, budgetId: move[1].id };
  });
  await updateRows(trx, 'job', moved, { key: ['id'] });
  if (moved.length > 0) await saveHolds(trx, budgets.values());
}
