import type { Selectable } from 'kysely';
import type { SiteDocument } from '#policy/site.ts';
import { distinct, indexBy } from '#shared/collections.ts';
import { insertRows, isAnyOf } from '#shared/db/rows.ts';
import type { Db, Tables } from '../tables.ts';
import { loginInAddress } from './logins.ts';

type Stored = Selectable<Tables['address']>;
type Claim = Omit<Stored, 'id'>;

/** Whose word an address is. */
type Source = Pick<Stored, 'courseId' | 'isSiteWide'>;

const THE_SITE: Source = { courseId: null, isSiteWide: true };

interface Pair {
  login: string;
  address: string;
}

/** Whether a later claim replaces a stored one. A TA's replaces only what the same course's TAs gave. */
function overrules(claim: Claim, stored: Claim): boolean {
  const isSameCourse = claim.courseId !== null && claim.courseId === stored.courseId;
  if (!claim.isSiteWide && (stored.isSiteWide || !isSameCourse)) return false;
  return claim.personId === stored.personId
    ? isSameCourse && claim.address !== stored.address
    : claim.address === stored.address;
}

const keyOf = ({ address, personId, courseId, isSiteWide }: Claim): string =>
  `${address} ${personId} ${courseId} ${isSiteWide}`;

/** Stores claims and drops what they overrule. Returns the ids of the people who lost an address. */
async function store(trx: Db, claims: Claim[]): Promise<number[]> {
  if (claims.length === 0) return [];
  const byAddress = indexBy(claims, ({ address }) => address);
  const byPerson = indexBy(claims, ({ personId }) => personId);
  const stored = await trx
    .selectFrom('address')
    .selectAll()
    .where(({ or }) => or([isAnyOf('address', [...byAddress.keys()]), isAnyOf('personId', [...byPerson.keys()])]))
    .execute();
  const outdated = stored.filter((row) =>
    [byAddress.get(row.address), byPerson.get(row.personId)].some((claim) => claim && overrules(claim, row)),
  );
  const ids = outdated.map(({ id }) => id);
  await trx.deleteFrom('address').where(isAnyOf('id', ids)).execute();
  const known = new Set(stored.map(keyOf));
  const fresh = claims.filter((claim) => !known.has(keyOf(claim)));
  await insertRows(trx, 'address', fresh);
  return distinct(outdated.map(({ personId }) => personId));
}

async function personIdsOf(trx: Db, logins: string[]): Promise<Map<string, number>> {
  const people = await trx.selectFrom('person').select(['id', 'login']).where(isAnyOf('login', logins)).execute();
  return new Map(people.map(({ login, id }) => [login, id]));
}

const claimsOf = (pairs: Pair[], personIds: ReadonlyMap<string, number>, source: Source): Claim[] =>
  pairs.flatMap(({ login, address }) => {
    const personId = personIds.get(login);
    return personId === undefined ? [] : { address, personId, ...source };
  });

/** Keeps what the directory said, given as logins by address. */
export async function rememberFromDirectory(trx: Db, logins: ReadonlyMap<string, string>): Promise<void> {
  if (logins.size === 0) return;
  const pairs = [...logins].map(([address, login]) => ({ address, login }));
  await store(trx, claimsOf(pairs, await personIdsOf(trx, [...logins.values()]), THE_SITE));
}

/**
 * Keeps a roster's pairs, except an address that several rows share or that spells another person's login. Returns the
 * logins of those who lost an address by it.
 */
export async function rememberFromRoster(
  trx: Db,
  { mailDomains }: SiteDocument,
  pairs: Pair[],
  source: Source,
): Promise<string[]> {
  if (pairs.length === 0) return [];
  const byAddress = Map.groupBy(pairs, ({ address }) => address);
  const spelledIn = ({ login, address }: Pair): string => loginInAddress(address, mailDomains) ?? login;
  const personIds = await personIdsOf(trx, [...pairs.map(({ login }) => login), ...pairs.map(spelledIn)]);
  const credible = pairs.filter(
    (pair) =>
      byAddress.get(pair.address)?.length === 1 && (spelledIn(pair) === pair.login || !personIds.has(spelledIn(pair))),
  );
  const losers = await store(trx, claimsOf(credible, personIds, source));
  const people = await trx.selectFrom('person').select('login').where(isAnyOf('id', losers)).orderBy('login').execute();
  return people.map(({ login }) => login);
}

/** Makes these a person's only addresses, taking them from whoever had them. */
export async function setAddresses(trx: Db, personId: number, addresses: string[]): Promise<void> {
  await trx.deleteFrom('address').where('personId', '=', personId).execute();
  const claims = distinct(addresses).map((address) => ({ address, personId, ...THE_SITE }));
  await store(trx, claims);
}
