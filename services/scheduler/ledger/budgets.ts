import { sql } from 'kysely';
import { potsOf } from '#policy/accounts.ts';
import type { Course } from '#policy/state.ts';
import { isAnyOf, updateRows } from '#shared/db/rows.ts';
import type { Budget, Db } from '../tables.ts';

/** Whose budget a `member` row draws on: the team's if there is one, and otherwise the member's own. */
export const holderKind = sql<Budget['holderKind']>`case when member.team_id is null then member.role else 'team' end`;
export const holderId = sql<number>`coalesce(member.team_id, member.id)`;

/** Opens the budgets that these members, or all of the course's, do not have yet. */
export async function openBudgets(trx: Db, course: Course, memberIds: number[] | 'all'): Promise<void> {
  await sql`insert into budget (course_id, holder_kind, holder_id, pot)
    select distinct member.course_id, ${holderKind}, ${holderId}, pot
    from member, unnest(${potsOf(course.settings)}::text[]) as pot
    where member.course_id = ${course.id} and ${memberIds === 'all' ? sql`true` : isAnyOf('member.id', memberIds)}
    on conflict do nothing`.execute(trx);
}

export const loadBudgets = (trx: Db, ids: number[]): Promise<Budget[]> =>
  trx.selectFrom('budget').selectAll().where(isAnyOf('id', ids)).execute();

/** Writes back totals that were loaded in the same serial transaction. */
export function saveBudgets(trx: Db, budgets: Iterable<Budget>): Promise<void> {
  const totals = [...budgets].map(({ id, addedSeconds, usedSeconds, heldSeconds }) => ({
    id,
    addedSeconds,
    usedSeconds,
    heldSeconds,
  }));
  return updateRows(trx, 'budget', totals, { key: ['id'] });
}
