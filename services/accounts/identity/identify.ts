import type { SiteDocument } from '#policy/site.ts';
import { distinct } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { loginsByAddress } from '../directory/ldap.ts';
import type { Db } from '../tables.ts';
import { knownAddresses } from './addresses.ts';
import type { HostUser } from './host.ts';
import { isAddress, isLogin, loginInAddress } from './logins.ts';
import { isSystemAccount, lookUpOnHost } from './people.ts';

/** Each entry is in `logins` or in `refused`. */
export interface Identities {
  logins: Map<string, string>;
  /** Why an entry names nobody who can be a member. It completes a sentence that begins with the entry. */
  refused: Map<string, string>;
  /** What the host knows of those who are new to Bursar, by login. */
  onHost: Map<string, HostUser>;
  /** The logins that the directory gave, by address. */
  fromDirectory: Map<string, string>;
}

async function resolveAddresses(
  db: Db,
  site: SiteDocument,
  addresses: string[],
  identities: Identities,
): Promise<void> {
  const known = await knownAddresses(db, addresses);
  const unknown = addresses.filter((address) => !known.has(address));
  const found =
    site.directory && unknown.length > 0 ? await loginsByAddress(site.directory, unknown) : new Map<string, string[]>();
  for (const address of addresses) {
    const [listed, ...others] = found.get(address) ?? [];
    const login = known.get(address) ?? listed ?? loginInAddress(address, site.mailDomains);
    if (others.length > 0) identities.refused.set(address, 'is an address that several people in the directory share');
    else if (login && isLogin(login)) identities.logins.set(address, login);
    else
      identities.refused.set(
        address,
        "is an address that Bursar does not know, and the site's mailDomains do not turn into a login",
      );
    if (listed && others.length === 0) identities.fromDirectory.set(address, listed);
  }
}

/** Finds out who is meant by lower-case logins and addresses. It never guesses, and it stores nothing. */
export async function identify(db: Db, site: SiteDocument, entries: string[]): Promise<Identities> {
  const identities: Identities = { logins: new Map(), refused: new Map(), onHost: new Map(), fromDirectory: new Map() };
  const { logins, refused } = identities;
  for (const entry of entries.filter((each) => !isAddress(each))) {
    if (isLogin(entry)) logins.set(entry, entry);
    else refused.set(entry, 'is neither a login nor a mail address');
  }
  await resolveAddresses(db, site, distinct(entries.filter(isAddress)), identities);

  const strangers = new Set(logins.values());
  const known = await db
    .selectFrom('person')
    .select('login')
    .where(isAnyOf('login', [...strangers]))
    .execute();
  for (const { login } of known) strangers.delete(login);
  const onHost = await lookUpOnHost(db, site, [...strangers]);
  for (const [entry, login] of logins) {
    if (!isSystemAccount(login, onHost.get(login))) continue;
    logins.delete(entry);
    refused.set(entry, 'is a system account, which cannot be a member');
  }
  return { ...identities, onHost };
}
