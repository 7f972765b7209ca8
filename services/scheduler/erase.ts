import { type RawBuilder, sql } from 'kysely';
import { isAnyOf } from '#shared/db/rows.ts';
import type { Db } from './tables.ts';

/** Drops the free text that erased people wrote or that was written about them. Their hours stay, under the pseudonym. */
export async function forgetErased(trx: Db, personIds: number[]): Promise<void> {
  if (personIds.length === 0) return;
  const isTheirs = (column: string): RawBuilder<boolean> => isAnyOf(column, personIds);
  await sql`update submission set command = null, script = null, workdir = null, env = null
    where number in (select number from job where ${isTheirs('personId')})`.execute(trx);
  await sql`update job set name = null, reason = null
    where ${isTheirs('personId')} and (name is not null or reason is not null)`.execute(trx);
  await sql`update note set actor = login from person
    where person.id = actor_person_id and ${isTheirs('person.id')}`.execute(trx);
  await sql`update note set reason = null where ${isTheirs('subjectPersonId')}`.execute(trx);
  await sql`update quota_standing set over = null where ${isTheirs('personId')}`.execute(trx);
}
