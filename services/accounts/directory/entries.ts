import { type Client, type Entry, type Filter, ResultCodeError } from 'ldapts';

/** Within the limits that OpenLDAP and Active Directory set by default. */
const PAGE_SIZE = 250;
/** The site's `timeout` applies. Left alone, the client asks the server to give up after ten seconds. */
const NO_TIME_LIMIT = 0;
const REFERRAL = 10;
const NO_SUCH_OBJECT = 32;

/** An attribute's values. Servers spell attribute names as they like. */
export function valuesOf(entry: Entry | undefined, attribute: string): string[] {
  const found = Object.entries(entry ?? {}).find(([name]) => name.toLowerCase() === attribute.toLowerCase());
  return [found?.[1] ?? []].flat().map(String);
}

/** The entries below `base` that match. */
export async function search(client: Client, base: string, filter: Filter, attributes: string[]): Promise<Entry[]> {
  const options = { filter, attributes, timeLimit: NO_TIME_LIMIT, paged: { pageSize: PAGE_SIZE } };
  return (await client.search(base, { scope: 'sub', ...options })).searchEntries;
}

/** Undefined if there is no such entry, or if it is another server's. */
export async function readEntry(client: Client, dn: string, attributes: string[]): Promise<Entry | undefined> {
  try {
    return (await client.search(dn, { scope: 'base', attributes, timeLimit: NO_TIME_LIMIT })).searchEntries[0];
  } catch (error) {
    if (error instanceof ResultCodeError && [REFERRAL, NO_SUCH_OBJECT].includes(error.code)) return undefined;
    throw error;
  }
}

/** The part of an attribute that an entry holds under a name such as `member;range=0-1499`, and where the next begins. */
function rangeIn(entry: Entry | undefined, attribute: string): { values: string[]; next?: number } | undefined {
  const ranged = new RegExp(String.raw`^${attribute};range=\d+-(\d+|\*)$`, 'i');
  // The client adds the name that was asked for, without values.
  const name = Object.keys(entry ?? {}).find((each) => ranged.test(each) && valuesOf(entry, each).length > 0);
  if (!name) return undefined;
  const last = ranged.exec(name)?.[1];
  return { values: valuesOf(entry, name), next: last === '*' ? undefined : Number(last) + 1 };
}

/** All of an attribute's values, which Active Directory hands out in ranges if they are many. */
export async function allValuesOf(client: Client, entry: Entry, attribute: string): Promise<string[]> {
  let range = rangeIn(entry, attribute);
  const values = range?.values ?? valuesOf(entry, attribute);
  while (range?.next !== undefined) {
    range = rangeIn(await readEntry(client, entry.dn, [`${attribute};range=${range.next}-*`]), attribute);
    if (!range) throw new Error(`it sent only a part of ${entry.dn}`);
    values.push(...range.values);
  }
  return values;
}
