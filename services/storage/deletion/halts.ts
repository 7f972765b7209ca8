import { type Expression, type SqlBool, sql } from 'kysely';
import type { Halt } from '#api/storage/directories.ts';
import type { Db } from '../tables.ts';
import type { Volumes } from '../volumes/store.ts';
import { clockDoubt } from './clock.ts';
import { HOMES_THAT_COUNT, removalsAllowed } from './guards.ts';

/** Set aside although no course's end explains it, and not yet agreed to by an admin. */
export const UNEXPLAINED = sql<boolean>`state = 'set_aside' and not is_explained and not is_confirmed`;

async function countHomes(db: Db, condition: Expression<SqlBool>, atMost: number | null = null): Promise<number> {
  const homes = db.selectFrom('directory').select('id').where('area', '=', 'home').where(condition).limit(atMost);
  const counted = db.selectFrom(homes.as('home')).select(sql<number>`count(*)`.as('count'));
  return (await counted.executeTakeFirstOrThrow()).count;
}

async function tooManyRemovals(db: Db): Promise<string | null> {
  const unexplained = await countHomes(db, UNEXPLAINED);
  if (unexplained <= removalsAllowed(0)) return null;
  const allowed = removalsAllowed(await countHomes(db, sql`custody = 'full'`, HOMES_THAT_COUNT));
  if (unexplained <= allowed) return null;
  return `${unexplained} homes are set aside because their owners were removed from a course, and only ${allowed} may go unasked.`;
}

async function emptyMembership(db: Db): Promise<string | null> {
  const { rows } = await sql<{ isEmpty: boolean }>`select not exists(select from member)
    and exists(select from directory where person_id is not null) as is_empty`.execute(db);
  return rows[0]?.isEmpty ? 'People have directories, yet nobody is on record as a member of any course.' : null;
}

/** Everything that now stands in the way of deleting. */
export async function loadHalts(db: Db, volumes: Volumes): Promise<Halt[]> {
  const found = [
    ...[...volumes.values()].map(({ area, absence }) => ({ reason: 'not_mounted', area, detail: absence }) as const),
    { reason: 'clock_jumped', area: null, detail: await clockDoubt(db) },
    { reason: 'membership_empty', area: null, detail: await emptyMembership(db) },
    { reason: 'too_many', area: null, detail: await tooManyRemovals(db) },
  ] as const;
  return found.flatMap(({ detail, ...halt }) => (detail === null ? [] : { ...halt, detail }));
}

export const stopsEverything = ({ reason }: Halt): boolean =>
  reason === 'clock_jumped' || reason === 'membership_empty';
