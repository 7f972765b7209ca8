import { sql } from 'kysely';
import { potOf } from '#policy/accounts.ts';
import type { Course, Member, Team } from '#policy/state.ts';
import { distinct, indexBy, mustGet, sum } from '#shared/collections.ts';
import { isAnyOf, upsertRows } from '#shared/db/rows.ts';
import type { Db, Tables } from '../tables.ts';
import { budgetKey, type Holder, holderKey, loadBudgetsOf } from './budgets.ts';
import { CARRIED_NOTE, collectAheadOfQueue, collectCourseDebts, saveDebts } from './debts.ts';
import { type NewEntry, postWithNote } from './entries.ts';
import { broughtAlong, type PastEntry } from './shares.ts';
import type { Debt } from './tables.ts';

/** A holder that someone has come to, with all who ever did. Spending up to `afterEntry` comes with them. */
interface Destination extends Holder {
  afterEntry: number;
  memberIds: number[];
}

const teamDestination = ({ teamId, ...formation }: Tables['formation']): Destination => ({
  holderKind: 'team',
  holderId: teamId,
  ...formation,
});

async function lastEntryOf(trx: Db, courseId: number): Promise<number> {
  const entries = trx.selectFrom('ledger').select('id').where('courseId', '=', courseId);
  return (await entries.orderBy('id', 'desc').limit(1).executeTakeFirst())?.id ?? 0;
}

/** A team gets a new version only when it is formed anew after standing empty. Call it before `teams` are stored. */
export async function forgetFormations(trx: Db, teams: Team[]): Promise<void> {
  if (teams.length === 0) return;
  const [ids, versions] = [teams.map(({ id }) => id), teams.map(({ version }) => version)];
  await sql`delete from formation using team join unnest(${ids}::integer[], ${versions}::bigint[]) as told (id, version)
    using (id) where team_id = team.id and told.version > team.version`.execute(trx);
}

/** Records new teams and who joined them. Returns those that were formed after some spending, and have grown. */
async function recordJoiners(trx: Db, members: Member[], lastEntry: number): Promise<Destination[]> {
  const joiners = new Map<number, number[]>();
  for (const { id, teamId } of members) if (teamId !== null) joiners.getOrInsert(teamId, []).push(id);
  const stored = await trx
    .selectFrom('formation')
    .selectAll()
    .where(isAnyOf('teamId', [...joiners.keys()]))
    .execute();
  const known = indexBy(stored, ({ teamId }) => teamId);
  const changed = [...joiners].flatMap(([teamId, ids]) => {
    const before = known.get(teamId);
    const afterEntry = before?.afterEntry ?? lastEntry;
    const memberIds = afterEntry === 0 ? [] : distinct([...(before?.memberIds ?? []), ...ids]);
    return memberIds.length === before?.memberIds.length ? [] : { teamId, afterEntry, memberIds };
  });
  await upsertRows(trx, 'formation', changed, { key: ['teamId'] });
  return changed.filter(({ afterEntry }) => afterEntry > 0).map(teamDestination);
}

/** The own budgets of those of these students who work alone, in a course that once had teams. */
async function loadAlone(trx: Db, course: Course, students: Member[], lastEntry: number): Promise<Destination[]> {
  if (course.settings.teams || lastEntry === 0) return [];
  const teams = trx.selectFrom('team').select('id').where('courseId', '=', course.id);
  if (!(await teams.limit(1).executeTakeFirst())) return [];
  return students
    .filter(({ teamId }) => teamId === null)
    .map(({ id }) => ({ holderKind: 'student', holderId: id, afterEntry: lastEntry, memberIds: [id] }));
}

/** The entries up to a point, with their later refunds, of every holder with which one of these members shared a charge. */
async function loadPast(trx: Db, courseId: number, memberIds: number[], afterEntry: number): Promise<PastEntry[]> {
  const { rows } = await sql<PastEntry>`
    with entry as (
      select holder_kind, holder_id, max(ledger.id) as id, kind, sum(seconds) as seconds, job_type, sharers
      from ledger join budget on budget.id = budget_id
      where ledger.course_id = ${courseId} and (ledger.id <= ${afterEntry} or kind = 'refund' and exists (
        select from ledger as charge where charge.kind = 'charge' and charge.id <= ${afterEntry}
          and charge.job_id = ledger.job_id and charge.run_number = ledger.run_number))
      group by holder_kind, holder_id, kind, job_type, sharers
    )
    select * from entry where (holder_kind, holder_id) in
      (select holder_kind, holder_id from entry where sharers && ${memberIds}::integer[])`.execute(trx);
  return rows;
}

/** What each of these holders' members bring along, by job type. */
async function loadShares(trx: Db, course: Course, destinations: Destination[]): Promise<Debt[]> {
  const shares: Debt[] = [];
  for (const [afterEntry, alike] of Map.groupBy(destinations, (destination) => destination.afterEntry)) {
    const everyone = alike.flatMap(({ memberIds }) => memberIds);
    const past = Map.groupBy(await loadPast(trx, course.id, everyone, afterEntry), holderKey);
    const sources = new Map<number, string[]>();
    for (const [key, ofHolder] of past) {
      for (const id of distinct(ofHolder.flatMap(({ sharers }) => sharers ?? [])))
        sources.getOrInsert(id, []).push(key);
    }
    for (const holder of alike) {
      const { holderKind, holderId, memberIds } = holder;
      const others = distinct(memberIds.flatMap((id) => sources.get(id) ?? []));
      const theirs = others.filter((key) => key !== holderKey(holder)).flatMap((key) => mustGet(past, key));
      for (const [jobType, seconds] of broughtAlong(memberIds, theirs, course.settings)) {
        shares.push({ courseId: course.id, holderKind, holderId, jobType, seconds });
      }
    }
  }
  return shares;
}

/** Compares what these holders carry with who has come to them. Too much is given back, and too little is owed. */
async function reckonShares(trx: Db, course: Course, destinations: Destination[], now: Date): Promise<void> {
  if (destinations.length === 0) return;
  const budgets = await loadBudgetsOf(trx, destinations);
  const budgetIds = new Map(budgets.map((budget) => [budgetKey(budget, budget.pot), budget.id]));
  const earlier = await trx
    .selectFrom('ledger')
    .innerJoin('budget', 'budget.id', 'budgetId')
    .select(['holderKind', 'holderId', 'jobType', 'seconds'])
    .where(isAnyOf('budgetId', [...budgetIds.values()]))
    .where('kind', '=', 'carried')
    .execute();
  const carried = Map.groupBy(earlier, (entry) => budgetKey(entry, entry.jobType ?? ''));

  const debts: Debt[] = [];
  const givenBack: NewEntry[] = [];
  for (const share of await loadShares(trx, course, destinations)) {
    const { courseId, jobType } = share;
    const seconds = share.seconds - sum(carried.get(budgetKey(share, jobType)) ?? [], (entry) => entry.seconds);
    const budgetId = mustGet(budgetIds, budgetKey(share, potOf(course.settings, jobType)));
    debts.push({ ...share, seconds: Math.max(0, seconds) });
    if (seconds < 0) givenBack.push({ courseId, budgetId, kind: 'carried', seconds, at: now, jobType });
  }
  await postWithNote(trx, givenBack, CARRIED_NOTE);
  await saveDebts(trx, debts);
}

/**
 * Keeps regrouping from making hours. Whoever joins a team brings their share of what they had spent before that
 * team was formed, so founders may arrive together or one by one. A student who now works alone brings all of it.
 * Returns the ids of the budgets that have less left, whose waiting jobs must be reviewed.
 */
export async function carrySpending(trx: Db, course: Course, movers: Member[], now: Date): Promise<number[]> {
  if (movers.length > 0) {
    const lastEntry = await lastEntryOf(trx, course.id);
    const teams = await recordJoiners(trx, movers, lastEntry);
    await reckonShares(trx, course, [...teams, ...(await loadAlone(trx, course, movers, lastEntry))], now);
  }
  // Also when nobody moved, since the course's budget may have been raised.
  return collectAheadOfQueue(trx, course.id, now);
}

/** Passes a refund of what these members shared on to wherever they have brought their shares since. */
export async function carryRefunds(trx: Db, course: Course, memberIds: number[], now: Date): Promise<void> {
  const formations = await trx
    .selectFrom('formation')
    .selectAll()
    .where(sql<boolean>`member_ids && ${memberIds}::integer[]`)
    .execute();
  const members = trx.selectFrom('member').selectAll().where(isAnyOf('id', memberIds));
  const students = await members.where('role', '=', 'student').execute();
  const alone = await loadAlone(trx, course, students, await lastEntryOf(trx, course.id));
  await reckonShares(trx, course, [...formations.map(teamDestination), ...alone], now);
  await collectCourseDebts(trx, course.id, now);
}
