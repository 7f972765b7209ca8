import type { StateChange } from '#api/events.ts';
import { byId, groupBy } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { storeState } from '#shared/db/state-tables.ts';
import { openBudgets } from './ledger/budgets.ts';
import type { Db } from './tables.ts';

/** Takes in a change from accounts, and opens the budgets it calls for. */
export async function applyState(trx: Db, change: StateChange): Promise<void> {
  const courses = trx
    .selectFrom('course')
    .selectAll()
    .where(
      isAnyOf(
        'id',
        change.courses.map(({ id }) => id),
      ),
    );
  const before = byId(await courses.execute());
  await storeState(trx, change);

  const members = groupBy(change.members, ({ courseId }) => courseId);
  for (const course of await courses.execute()) {
    const isRedefined = course.version !== before.get(course.id)?.version;
    await openBudgets(trx, course, isRedefined ? 'all' : (members.get(course.id) ?? []).map(({ id }) => id));
  }
}
