import { type RawBuilder, sql } from 'kysely';
import { isCurrent, type Person } from '#policy/state.ts';
import type { Origin } from '#shared/http/caller.ts';
import { Problem } from '#shared/problem.ts';
import { commitChange } from '../changes.ts';
import { takeNumber } from '../counters.ts';
import { pseudonymOf } from '../identity/logins.ts';
import { loadSite } from '../site/store.ts';
import type { Db } from '../tables.ts';
import { loadMemberships } from './view.ts';

export const ERASURE_SUBJECT = 'erasure';

/** A home's path holds the login. It cannot become null, which would say that Bursar makes this home. */
const NO_HOME = '/nonexistent';

const escaped = (text: string): string => text.replace(/[^\w@-]/g, String.raw`\$&`);

/** Replaces a login and its addresses wherever they stand as a word of their own. */
async function replaceMentions(trx: Db, login: string, addresses: string[], pseudonym: string): Promise<void> {
  const name = `(?:${[...addresses.map(escaped), `${escaped(login)}(?:@[\\w.-]*\\w)?`].join('|')})`;
  const word = String.raw`(?<![\w.@-])${name}(?![\w@-]|\.\w)`;
  const inText = (column: string): RawBuilder<string> =>
    sql`regexp_replace(${sql.ref(column)}, ${word}, ${pseudonym}, 'gi')`;
  // In JSON only whole values, since a login may be spelled like a key or like `null`.
  const value = `"${name}"(?!:)`;
  const inJson = (column: string): RawBuilder<unknown> =>
    sql`regexp_replace(${sql.ref(column)}::text, ${value}, ${`"${pseudonym}"`}, 'gi')::json`;

  // A course's tag may be spelled like the login, and stays.
  await sql`update audit set actor = ${inText('actor')}, reason = ${inText('reason')}, details = ${inJson('details')},
      subject = case when subject = (select tag from course where id = audit.course_id) then subject else ${inText('subject')} end
    where concat_ws(' ', actor, subject, reason, details) ~* ${name}`.execute(trx);
  await sql`update request set requester = ${inText('requester')}, decided_by = ${inText('decided_by')},
      reason = ${inText('reason')}, decision_reason = ${inText('decision_reason')}, definition = ${inJson('definition')},
      state = case when state = 'pending' and requester = ${login} then 'withdrawn' else state end
    where concat_ws(' ', requester, decided_by, reason, decision_reason, definition) ~* ${name}`.execute(trx);
  await sql`update mail set letter = null where letter ->> 'to' ~* ${`^${name}$`}`.execute(trx);
}

/** Replaces a former member's login by a pseudonym, here and in every service. Their uid is never used again. */
export async function erasePerson(trx: Db, person: Person, origin: Origin, now: Date): Promise<string> {
  const { id, login } = person;
  const lasting = (await loadMemberships(trx, [id])).get(id)?.filter((each) => isCurrent(each, each, now)) ?? [];
  if (lasting.length > 0) {
    const courses = lasting.map(({ tag }) => tag);
    throw new Problem(409, 'still_a_member', `${login} is still in ${courses.join(', ')}. Remove them there first.`, {
      courses,
    });
  }

  const pseudonym = pseudonymOf(id);
  const version = await takeNumber(trx, 'version');
  const erased = {
    ...person,
    version,
    login: pseudonym,
    hostHome: person.hostHome === null ? null : NO_HOME,
    erased: true,
  };
  const deed = { action: 'person.erase', subject: pseudonym };
  await commitChange(trx, { site: await loadSite(trx), people: [erased] }, { origin, subject: ERASURE_SUBJECT, deed });
  const addresses = await trx.deleteFrom('address').where('personId', '=', id).returning('address').execute();
  await trx.deleteFrom('token').where('login', '=', login).execute();
  await replaceMentions(
    trx,
    login,
    addresses.map(({ address }) => address),
    pseudonym,
  );
  return pseudonym;
}
