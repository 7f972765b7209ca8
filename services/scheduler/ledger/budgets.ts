import { sql } from 'kysely';
import { potsOf } from '#policy/accounts.ts';
import type { Course, Member } from '#policy/state.ts';
import { byId, distinct } from '#shared/collections.ts';
import { isAnyOf, updateRows } from '#shared/db/rows.ts';
import type { Budget, Db } from '../tables.ts';

export type Holder = Pick<Budget, 'holderKind' | 'holderId'>;

/** Whose budget a member draws on: the team's if there is one, and otherwise the member's own. */
export const holderOf = ({ id, role, teamId }: Pick<Member, 'id' | 'role' | 'teamId'>): Holder =>
  teamId === null ? { holderKind: role, holderId: id } : { holderKind: 'team', holderId: teamId };

/** The same, for a `member` row. */
export const holderKind = sql<Budget['holderKind']>`case when member.team_id is null then member.role else 'team' end`;
export const holderId = sql<number>`coalesce(member.team_id, member.id)`;

export const holderKey = (holder: Holder): string => `${holder.holderKind} ${holder.holderId}`;
export const budgetKey = (holder: Holder, pot: string): string => `${holderKey(holder)} ${pot}`;

/** Opens the budgets that these holders do not have yet. */
export async function openBudgets(trx: Db, course: Course, holders: Holder[]): Promise<void> {
  if (holders.length === 0) return;
  const [kinds, ids] = [holders.map((holder) => holder.holderKind), holders.map((holder) => holder.holderId)];
  await sql`insert into budget (course_id, holder_kind, holder_id, pot)
    select distinct ${course.id}::integer, holder.kind, holder.id, pot
    from unnest(${kinds}::text[], ${ids}::integer[]) as holder (kind, id), unnest(${potsOf(course.settings)}::text[]) as pot
    on conflict do nothing`.execute(trx);
}

export const loadBudgets = async (db: Db, ids: number[]): Promise<Map<number, Budget>> =>
  byId(
    await db
      .selectFrom('budget')
      .selectAll()
      .where(isAnyOf('id', distinct(ids)))
      .execute(),
  );

/** Every budget of these holders, those of pots that the course no longer has included. */
export async function loadBudgetsOf(db: Db, holders: Holder[]): Promise<Budget[]> {
  const wanted = new Set(holders.map(holderKey));
  const ids = distinct(holders.map((holder) => holder.holderId));
  const budgets = await db.selectFrom('budget').selectAll().where(isAnyOf('holderId', ids)).orderBy('pot').execute();
  return budgets.filter((budget) => wanted.has(holderKey(budget)));
}

/** Writes back holds that were loaded in the same serial transaction. The other totals change by entries alone. */
export function saveHolds(trx: Db, budgets: Iterable<Budget>): Promise<void> {
  const holds = [...budgets].map(({ id, heldSeconds }) => ({ id, heldSeconds }));
  return updateRows(trx, 'budget', holds, { key: ['id'] });
}
