import type { SiteDocument } from '#policy/site.ts';
import type { Person } from '#policy/state.ts';
import { indexBy } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { Problem } from '#shared/problem.ts';
import { dispenser, takeNumbers } from '../counters.ts';
import type { Db } from '../tables.ts';
import { hostUsers } from './host.ts';
import { allocateUnixIds } from './unix-ids.ts';

const FIRST_HUMAN_UID = 1000;
const NOBODY = 65_534;

/** The people with these logins, by login. Those new to Bursar get their identity here and are not stored yet. */
export async function findOrCreatePeople(
  trx: Db,
  site: SiteDocument,
  logins: string[],
  version: number,
): Promise<Map<string, Person>> {
  const known = await trx.selectFrom('person').selectAll().where(isAnyOf('login', logins)).execute();
  const people = indexBy(known, ({ login }) => login);
  const newLogins = logins.filter((login) => !people.has(login));

  const onHost = indexBy(await hostUsers(newLogins), ({ login }) => login);
  const system = [...onHost.values()].find(({ uid }) => uid < FIRST_HUMAN_UID || uid === NOBODY);
  if (system) throw new Problem(400, 'system_account', `${system.login} is a system account and cannot be a member.`);

  const isManaged = (site.identity ?? (site.engine === 'slurm' ? 'system' : 'managed')) === 'managed';
  const strangers = newLogins.filter((login) => !onHost.has(login));
  const nextUid = isManaged ? dispenser(await allocateUnixIds(trx, site, strangers.length)) : () => null;
  const nextId = dispenser(await takeNumbers(trx, 'person', newLogins.length));
  for (const login of newLogins) {
    const host = onHost.get(login);
    const uid = host?.uid ?? nextUid();
    people.set(login, {
      id: nextId(),
      version,
      login,
      uid,
      gid: host?.gid ?? uid,
      hostHome: host?.home ?? null,
      erased: false,
      suspended: false,
    });
  }
  return people;
}
