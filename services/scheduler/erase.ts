import { type RawBuilder, sql } from 'kysely';
import type { Person } from '#policy/state.ts';
import { asOwnWord, namePattern, withPseudonym } from '#shared/db/mentions.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import type { Db } from './tables.ts';

/** Puts the pseudonym wherever the login stands as a word of its own in what others wrote. */
async function replaceMentions(trx: Db, { id, login: pseudonym }: Person): Promise<void> {
  const known = await trx.selectFrom('person').select('login').where('id', '=', id).executeTakeFirst();
  if (!known || known.login === pseudonym) return;
  const word = asOwnWord(namePattern(known.login));
  const replaced = (column: string): RawBuilder<string> => withPseudonym(column, word, pseudonym);
  await sql`update note set actor = ${replaced('actor')}, reason = ${replaced('reason')}
    where concat_ws(' ', actor, reason) ~* ${word}`.execute(trx);
  await sql`update job set reason = ${replaced('reason')}
    where course_id in (select course_id from member where person_id = ${id}) and reason ~* ${word}`.execute(trx);
}

/**
 * Drops the free text that erased people wrote or that was written about them. Their hours stay, under the pseudonym.
 * Call it before their new rows are stored, while their logins are still known.
 */
export async function forgetErased(trx: Db, people: Person[]): Promise<void> {
  if (people.length === 0) return;
  const ids = people.map(({ id }) => id);
  const isTheirs = isAnyOf('personId', ids);
  await sql`update submission set command = null, script = null, workdir = null, env = null
    where number in (select number from job where ${isTheirs})`.execute(trx);
  await sql`update job set name = null, reason = null
    where ${isTheirs} and (name is not null or reason is not null)`.execute(trx);
  await sql`update note set reason = null where ${isAnyOf('subjectPersonId', ids)}`.execute(trx);
  await sql`update quota_standing set over = null where ${isTheirs}`.execute(trx);
  for (const person of people) await replaceMentions(trx, person);
}
