import type { SiteDocument } from '#policy/site.ts';
import { indexBy } from '#shared/collections.ts';
import { insertRows, isAnyOf } from '#shared/db/rows.ts';
import type { Db } from '../tables.ts';
import { loginInAddress } from './logins.ts';

/** The logins behind those of these addresses that Bursar has seen before. */
export async function knownAddresses(db: Db, addresses: string[]): Promise<Map<string, string>> {
  if (addresses.length === 0) return new Map();
  const rows = await db
    .selectFrom('address')
    .innerJoin('person', 'person.id', 'address.personId')
    .select(['address', 'login'])
    .where(isAnyOf('address', addresses))
    .execute();
  return new Map(rows.map(({ address, login }) => [address, login]));
}

/**
 * Keeps addresses, given with their logins. A roster is a TA's word, so it can neither take over an address that is
 * already someone's nor claim one that spells another person's login.
 */
export async function rememberAddresses(
  trx: Db,
  site: SiteDocument,
  logins: ReadonlyMap<string, string>,
): Promise<void> {
  if (logins.size === 0) return;
  const spelled = [...logins.keys()].flatMap((address) => loginInAddress(address, site.mailDomains) ?? []);
  const people = indexBy(
    await trx
      .selectFrom('person')
      .select(['id', 'login'])
      .where(isAnyOf('login', [...logins.values(), ...spelled]))
      .execute(),
    ({ login }) => login,
  );
  const rows = [...logins].flatMap(([address, login]) => {
    const person = people.get(login);
    const namesake = people.get(loginInAddress(address, site.mailDomains) ?? '') ?? person;
    return person && namesake === person ? [{ address, personId: person.id }] : [];
  });
  await insertRows(trx, 'address', rows, { skipExisting: true });
}

/** Where to write to these people, by login: their first known address, or else the site's first domain. */
export async function addressesOf(db: Db, site: SiteDocument, logins: string[]): Promise<Map<string, string>> {
  const domain = site.mailDomains?.[0];
  const rows = await db
    .selectFrom('address')
    .innerJoin('person', 'person.id', 'address.personId')
    .select(['address', 'login'])
    .where(isAnyOf('login', logins))
    .orderBy('address.id', 'desc')
    .execute();
  return new Map([
    ...(domain ? logins.map((login) => [login, `${login}@${domain}`] as const) : []),
    ...rows.map(({ login, address }) => [login, address] as const),
  ]);
}
