import { Client, PagedResultsControl } from 'ldapts';
import { expect, test } from 'vitest';
import { allValuesOf, search } from './entries.ts';

// What only Active Directory does. The rest is tested against slapd.

const MEMBERS = Array.from({ length: 3200 }, (_, index) => `CN=s${index},DC=edu`);

/** As ldapts presents it, with the name that was asked for beside the one that came. */
function rangeFrom(low, asked) {
  const high = low + 1499 < MEMBERS.length - 1 ? low + 1499 : '*';
  return { dn: 'CN=class,DC=edu', [asked]: [], [`member;range=${low}-${high}`]: MEMBERS.slice(low, low + 1500) };
}

test('a group that comes in ranges is read to its end', async () => {
  const client = {
    search: async (_, { attributes: [asked] }) => ({ searchEntries: [rangeFrom(Number(/\d+/.exec(asked)), asked)] }),
  };
  expect(await allValuesOf(client, rangeFrom(0, 'member'), 'member')).toEqual(MEMBERS);
});

test('a range that stays away is an error, and no smaller group', async () => {
  const client = { search: async () => ({ searchEntries: [{ dn: 'CN=class,DC=edu' }] }) };
  await expect(allValuesOf(client, rangeFrom(0, 'member'), 'member')).rejects.toThrow('only a part');
});

test('a search goes on past an empty page, until the server says that it was the last', async () => {
  const pages = [250, 0, 50].map((length, index) => ({
    status: 0,
    searchEntries: Array(length).fill({ toObject: () => ({ dn: 'CN=s,DC=edu' }) }),
    searchReferences: [],
    controls: [new PagedResultsControl({ value: { size: 0, cookie: Buffer.from(index < 2 ? 'more' : '') } })],
  }));
  // The real client does the paging, and only its wire is replaced.
  const client = Object.assign(new Client({ url: 'ldap://127.0.0.1' }), {
    _connect() {},
    _send: () => pages.shift(),
  });
  expect(await search(client, 'DC=edu', undefined, [])).toHaveLength(300);
});
