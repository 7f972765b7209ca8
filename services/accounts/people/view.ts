import { sql } from 'kysely';
import type { PersonView } from '#api/accounts/people.ts';
import { accessEnd, isCurrent, type Person } from '#policy/state.ts';
import { indexBy } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { loadAddresses, mailAddress } from '../identity/addresses.ts';
import { loadSite } from '../site/store.ts';
import type { Db } from '../tables.ts';

export interface Membership {
  tag: string;
  name: string;
  role: 'student' | 'ta';
  team: string | null;
  endsAt: Date | null;
  suspended: boolean;
  extendedTo: Date | null;
  leftAt: Date | null;
}

/** Every membership that these people have or had, by person, the newest course first. */
export async function loadMemberships(db: Db, personIds: number[]): Promise<Map<number, Membership[]>> {
  const rows = await db
    .selectFrom('member')
    .innerJoin('course', 'course.id', 'member.courseId')
    .leftJoin('team', 'team.id', 'member.teamId')
    .select(['personId', 'role', 'extendedTo', 'leftAt', 'tag', 'endsAt', 'suspended', 'team.name as team'])
    .select(sql<string>`settings ->> 'name'`.as('name'))
    .where(isAnyOf('personId', personIds))
    .orderBy('course.id', 'desc')
    .execute();
  return Map.groupBy(rows, ({ personId }) => personId);
}

/** When the last of these memberships ends, and the person's login and home with it. Null is never. */
export function lastEndOf(memberships: Membership[]): Date | null {
  const last = Math.max(...memberships.map((each) => accessEnd(each, each)?.getTime() ?? Infinity));
  return Number.isFinite(last) ? new Date(last) : null;
}

function courseOf(membership: Membership, now: Date): PersonView['courses'][number] {
  const { tag, name, role, team, suspended, leftAt } = membership;
  const shown = { tag, name, role, team, endsAt: accessEnd(membership, membership)?.toISOString() ?? null };
  if (leftAt) return { ...shown, team: null, state: 'left' };
  if (!isCurrent(membership, membership, now)) return { ...shown, state: 'ended' };
  return { ...shown, state: suspended ? 'suspended' : 'active' };
}

function stateOf({ suspended, uid }: Person, memberships: Membership[], now: Date): PersonView['state'] {
  if (suspended) return 'suspended';
  if (!memberships.some((each) => isCurrent(each, each, now))) return 'ended';
  return uid === null ? 'pending' : 'active';
}

export async function viewsOf(db: Db, people: Person[], now: Date): Promise<PersonView[]> {
  if (people.length === 0) return [];
  const site = await loadSite(db);
  const personIds = people.map(({ id }) => id);
  const logins = people.map(({ login }) => login);
  const memberships = await loadMemberships(db, personIds);
  const addresses = await loadAddresses(db, logins);
  return people.map((person) => {
    const own = memberships.get(person.id) ?? [];
    const known = addresses.get(person.login) ?? [];
    return {
      login: person.login,
      state: stateOf(person, own, now),
      uid: person.uid,
      gid: person.gid,
      mail: mailAddress(site.document, person, known) ?? null,
      addresses: [...indexBy(known, ({ address, courseId }) => `${address} ${courseId}`).values()],
      accessEndsAt: lastEndOf(own)?.toISOString() ?? null,
      courses: own.map((membership) => courseOf(membership, now)),
    };
  });
}
