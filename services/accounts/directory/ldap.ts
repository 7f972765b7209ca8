import { readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import type { ConnectionOptions } from 'node:tls';
import type { Client, Entry } from 'ldapts';
import { toSeconds } from '#policy/quantities.ts';
import type { DirectoryDocument } from '#policy/site/people.ts';
import { append, distinct } from '#shared/collections.ts';
import { errorMessage, Problem } from '#shared/problem.ts';
import { requiredSetting } from '#shared/settings.ts';

/** Within the limits that OpenLDAP and Active Directory set by default. */
const PAGE_SIZE = 250;
const ADDRESSES_PER_SEARCH = 100;
const DEFAULT_TIMEOUT = '10s';

export interface GroupAnswer {
  logins: string[];
  /** Members without a login, such as nested groups. */
  unclearCount: number;
}

/** An attribute's values. Servers spell attribute names as they like. */
function valuesOf(entry: Entry | undefined, attribute: string): string[] {
  const found = Object.entries(entry ?? {}).find(([name]) => name.toLowerCase() === attribute.toLowerCase());
  return [found?.[1] ?? []].flat().map((value) => String(value).toLowerCase());
}

/** RFC 4515: whatever a group or an address is called, it stays a value. */
const equals = (attribute: string, value: string): string =>
  `(${attribute}=${value.replace(/[\\*()]/g, (special) => `\\${special.charCodeAt(0).toString(16)}`)})`;

async function connect(
  client: Client,
  { url, bindDn, startTls = true }: DirectoryDocument,
  tls: ConnectionOptions,
): Promise<void> {
  if (url.startsWith('ldap:') && startTls) await client.startTLS(tls);
  if (bindDn) await client.bind(bindDn, requiredSetting('LDAP_PASSWORD'));
}

/** Runs `work` on a connection of its own. Whatever goes wrong, the caller gets no answer rather than part of one. */
async function withDirectory<Result>(
  directory: DirectoryDocument,
  work: (client: Client) => Promise<Result>,
): Promise<Result> {
  const { Client } = await import('ldapts');
  const { url, caFile } = directory;
  const timeout = Math.min(toSeconds(directory.timeout ?? DEFAULT_TIMEOUT), 3600) * 1000;
  let client: Client | undefined;
  try {
    const tls = { host: new URL(url).hostname.replace(/^\[|\]$/g, ''), ...(caFile && { ca: await readFile(caFile) }) };
    client = new Client({
      url,
      timeout,
      connectTimeout: timeout,
      ...(url.startsWith('ldaps:') && { tlsOptions: tls }),
    });
    // The client's own timeout does not cover a StartTLS handshake.
    const timedOut = delay(timeout, undefined, { ref: false }).then(() =>
      Promise.reject(new Error('Connection timed out')),
    );
    await Promise.race([connect(client, directory, tls), timedOut]);
    return await work(client);
  } catch (error) {
    const detail = `The directory at ${url} failed, so nothing was changed: ${errorMessage(error).trim()}.`;
    throw new Problem(503, 'directory_unavailable', detail);
  } finally {
    void client?.unbind().catch(() => {});
  }
}

async function search(client: Client, base: string, filter: string, attributes: string[]): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const page of client.searchPaginated(base, {
    scope: 'sub',
    filter,
    attributes,
    paged: { pageSize: PAGE_SIZE },
  })) {
    entries.push(...page.searchEntries);
  }
  return entries;
}

async function readEntry(client: Client, dn: string, attribute: string): Promise<Entry | undefined> {
  const { NoSuchObjectError } = await import('ldapts');
  try {
    return (await client.search(dn, { scope: 'base', attributes: [attribute] })).searchEntries[0];
  } catch (error) {
    if (error instanceof NoSuchObjectError) return undefined;
    throw error;
  }
}

const GROUP_CLASSES = ['group', 'groupOfNames', 'groupOfUniqueNames', 'posixGroup'];

async function findGroup(client: Client, base: string, group: string, attribute: string): Promise<Entry> {
  const filter = `(&${equals('cn', group)}(|${GROUP_CLASSES.map((name) => equals('objectClass', name)).join('')}))`;
  const [entry, another] = group.includes('=')
    ? [await readEntry(client, group, attribute)]
    : await search(client, base, filter, [attribute]);
  if (!entry) throw new Error(`it has no group ${group}`);
  if (another) throw new Error(`it has several groups called ${group}, so give the whole DN`);
  return entry;
}

/** Who is in a group, given by its `cn` or its whole DN. */
export function readGroup(directory: DirectoryDocument, group: string): Promise<GroupAnswer> {
  const { base, membership = 'memberOf', loginAttribute = 'uid' } = directory;
  const loginOf = (entry: Entry | undefined): string | undefined => valuesOf(entry, loginAttribute)[0];

  async function loginsIn(client: Client): Promise<(string | undefined)[]> {
    const entry = await findGroup(client, base, group, membership);
    if (membership === 'memberOf') {
      return (await search(client, base, equals('memberOf', entry.dn), [loginAttribute])).map(loginOf);
    }
    const members = valuesOf(entry, membership).filter(Boolean);
    if (membership === 'memberUid') return members;
    const logins: (string | undefined)[] = [];
    for (const dn of members) {
      const [, attribute, value] = /^([^=]+)=([\w.-]+),/.exec(dn) ?? [];
      logins.push(
        attribute === loginAttribute.toLowerCase() ? value : loginOf(await readEntry(client, dn, loginAttribute)),
      );
    }
    return logins;
  }

  return withDirectory(directory, async (client) => {
    const members = await loginsIn(client);
    const logins = members.filter((login) => login !== undefined);
    return { logins: distinct(logins), unclearCount: members.length - logins.length };
  });
}

/** The logins of those who have each of these addresses. */
export function loginsByAddress(directory: DirectoryDocument, addresses: string[]): Promise<Map<string, string[]>> {
  const { base, loginAttribute = 'uid', mailAttribute = 'mail' } = directory;
  return withDirectory(directory, async (client) => {
    const logins = new Map<string, string[]>();
    for (let start = 0; start < addresses.length; start += ADDRESSES_PER_SEARCH) {
      const some = addresses.slice(start, start + ADDRESSES_PER_SEARCH);
      const filter = `(|${some.map((address) => equals(mailAttribute, address)).join('')})`;
      for (const entry of await search(client, base, filter, [loginAttribute, mailAttribute])) {
        const [login] = valuesOf(entry, loginAttribute);
        const asked = valuesOf(entry, mailAttribute).filter((address) => some.includes(address));
        if (login) for (const address of asked) append(logins, address, login);
      }
    }
    return logins;
  });
}
