import { AndFilter, type Client, type Entry, EqualityFilter, type Filter, OrFilter } from 'ldapts';
import type { DirectoryDocument } from '#policy/site/people.ts';
import { distinct } from '#shared/collections.ts';
import { withDirectory } from './connection.ts';
import { allValuesOf, readEntry, search, valuesOf } from './entries.ts';

const ADDRESSES_PER_SEARCH = 100;
const DEFAULT_LOGIN_ATTRIBUTE = 'uid';
const GROUP_CLASSES = ['group', 'groupofnames', 'groupofuniquenames', 'posixgroup'];
/** What `uniqueMember` may have after a DN (RFC 4517). */
const OPTIONAL_UID = /#'[01]*'B$/;

export interface GroupAnswer {
  logins: string[];
  /** Members without a login, such as nested groups. */
  unclearCount: number;
}

const equals = (attribute: string, value: string): Filter => new EqualityFilter({ attribute, value });
const equalsAny = (attribute: string, values: string[]): Filter =>
  new OrFilter({ filters: values.map((value) => equals(attribute, value)) });

const lowerValuesOf = (entry: Entry | undefined, attribute: string): string[] =>
  valuesOf(entry, attribute).map((value) => value.toLowerCase());

/** The login in a DN such as `uid=ada,dc=example,dc=edu`. One with escapes is left to the server. */
function loginInDn(dn: string, loginAttribute: string): string | undefined {
  const [, attribute, value] = /^([^=]+)=([\w.-]+),/.exec(dn.toLowerCase()) ?? [];
  return attribute === loginAttribute.toLowerCase() ? value : undefined;
}

/** In Active Directory a group has a `sAMAccountName` too. A person who is their own `posixGroup` is no such group. */
function isGroup(entry: Entry): boolean {
  const classes = lowerValuesOf(entry, 'objectClass');
  return classes.some((name) => GROUP_CLASSES.includes(name)) && !classes.includes('posixaccount');
}

function loginOf(entry: Entry | undefined, loginAttribute: string): string | undefined {
  if (!entry || isGroup(entry)) return undefined;
  // Values come in no fixed order, so among aliases the one that names the entry counts.
  const logins = lowerValuesOf(entry, loginAttribute);
  return logins.find((login) => login === loginInDn(entry.dn, loginAttribute)) ?? logins[0];
}

async function findGroup(client: Client, base: string, group: string, attribute: string): Promise<Entry> {
  const filter = new AndFilter({ filters: [equals('cn', group), equalsAny('objectClass', GROUP_CLASSES)] });
  const [entry, another] = group.includes('=')
    ? [await readEntry(client, group, [attribute])]
    : await search(client, base, filter, [attribute]);
  if (!entry) throw new Error(`it has no group ${group}`);
  if (another) throw new Error(`it has several groups called ${group}, so give the whole DN`);
  return entry;
}

/** Each member's login, or undefined for one who has none. */
async function membersOf(client: Client, directory: DirectoryDocument, group: string): Promise<(string | undefined)[]> {
  const { base, membership = 'memberOf', loginAttribute = DEFAULT_LOGIN_ATTRIBUTE } = directory;
  const attributes = [loginAttribute, 'objectClass'];
  const entry = await findGroup(client, base, group, membership);
  if (membership === 'memberOf') {
    const members = await search(client, base, equals('memberOf', entry.dn), attributes);
    return members.map((member) => loginOf(member, loginAttribute));
  }

  const values = (await allValuesOf(client, entry, membership)).filter(Boolean);
  if (membership === 'memberUid') return values.map((login) => login.toLowerCase());
  // Groups are named by `cn` as well, so such a DN does not tell a person.
  const mayTrustDns = loginAttribute.toLowerCase() !== 'cn';
  const logins: (string | undefined)[] = [];
  for (const dn of values.map((value) => value.replace(OPTIONAL_UID, ''))) {
    const named = mayTrustDns ? loginInDn(dn, loginAttribute) : undefined;
    logins.push(named ?? loginOf(await readEntry(client, dn, attributes), loginAttribute));
  }
  return logins;
}

/** Who is in a group, given by its `cn` or its whole DN. */
export async function readGroup(directory: DirectoryDocument, group: string): Promise<GroupAnswer> {
  const members = await withDirectory(directory, (client) => membersOf(client, directory, group));
  const logins = members.filter((login) => login !== undefined);
  return { logins: distinct(logins), unclearCount: members.length - logins.length };
}

/** The logins of those who have each of these addresses. */
export function loginsByAddress(directory: DirectoryDocument, addresses: string[]): Promise<Map<string, string[]>> {
  const { base, loginAttribute = DEFAULT_LOGIN_ATTRIBUTE, mailAttribute = 'mail' } = directory;
  const attributes = [loginAttribute, mailAttribute, 'objectClass'];
  return withDirectory(directory, async (client) => {
    const logins = new Map<string, string[]>();
    for (let start = 0; start < addresses.length; start += ADDRESSES_PER_SEARCH) {
      const some = addresses.slice(start, start + ADDRESSES_PER_SEARCH);
      for (const entry of await search(client, base, equalsAny(mailAttribute, some), attributes)) {
        const login = loginOf(entry, loginAttribute);
        const asked = lowerValuesOf(entry, mailAttribute).filter((address) => some.includes(address));
        if (login) for (const address of asked) logins.getOrInsert(address, []).push(login);
      }
    }
    return logins;
  });
}
