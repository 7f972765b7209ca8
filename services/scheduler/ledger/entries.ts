import { sql } from 'kysely';
import { formatLocal } from '#policy/local-time.ts';
import { insertRows } from '#shared/db/rows.ts';
import type { Caller } from '#shared/http/caller.ts';
import type { Db } from '../tables.ts';
import type { Entry } from './tables.ts';

export type NewEntry = Pick<Entry, 'courseId' | 'budgetId' | 'kind' | 'seconds' | 'at' | 'jobType'> &
  Partial<Omit<Entry, 'id'>>;

const BLANK = { jobId: null, runNumber: null, memberId: null, sharers: null, span: null, noteId: null };

/** What an entry adds to its budget's used seconds, and to its top-ups. */
export const usedBy = ({ kind, seconds }: Pick<Entry, 'kind' | 'seconds'>): number =>
  ({ charge: seconds, carried: seconds, refund: -seconds, top_up: 0 })[kind];
export const addedBy = ({ kind, seconds }: Pick<Entry, 'kind' | 'seconds'>): number =>
  kind === 'top_up' ? seconds : 0;

/** Appends entries and adds them to their budgets' totals, so that the two cannot drift apart. */
export async function postEntries(trx: Db, entries: NewEntry[]): Promise<void> {
  if (entries.length === 0) return;
  const rows = entries.map((entry) => ({ ...BLANK, ...entry }));
  await insertRows(trx, 'ledger', rows);
  const ids = entries.map(({ budgetId }) => budgetId);
  await sql`update budget set used_seconds = used_seconds + used, added_seconds = added_seconds + added
    from (
      select id, sum(used) as used, sum(added) as added
      from unnest(${ids}::integer[], ${entries.map(usedBy)}::bigint[], ${entries.map(addedBy)}::bigint[])
        as entry (id, used, added)
      group by id
    ) as total
    where budget.id = total.id`.execute(trx);
}

/** Counts charges and refunds towards the day of each one's `at`. */
export async function addToDailyUse(trx: Db, entries: NewEntry[], timezone: string): Promise<void> {
  if (entries.length === 0) return;
  await sql`insert into daily_use
    select course_id, date, job_type, sum(seconds) from unnest(
      ${entries.map(({ courseId }) => courseId)}::integer[],
      ${entries.map(({ at }) => formatLocal(at, timezone).split(' ')[0])}::text[],
      ${entries.map(({ jobType }) => jobType)}::text[],
      ${entries.map(usedBy)}::bigint[]
    ) as entry (course_id, date, job_type, seconds)
    group by 1, 2, 3
    on conflict (course_id, date, job_type) do update set seconds = daily_use.seconds + excluded.seconds`.execute(trx);
}

export interface NewNote {
  by: Pick<Caller, 'name'>;
  reason: string;
  courseId?: number;
  subjectPersonId?: number;
  reserveSeconds?: number;
}

/** Posts entries that someone decided on, with who and why. */
export async function postWithNote(trx: Db, entries: NewEntry[], { by, ...note }: NewNote): Promise<void> {
  if (entries.length === 0) return;
  const { id: noteId } = await trx
    .insertInto('note')
    .values({ reserveSeconds: 0, ...note, actor: by.name })
    .returning('id')
    .executeTakeFirstOrThrow();
  const noted = entries.map((entry) => ({ ...entry, noteId }));
  await postEntries(trx, noted);
}
