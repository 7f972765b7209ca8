import { createHash } from 'node:crypto';
import { sql } from 'kysely';
import { isCurrent } from '#policy/state.ts';
import type { Caller } from '#shared/http/caller.ts';
import type { Db } from '../tables.ts';

/** Tokens are 256 random bits, so a fast hash is enough. */
export const hashOf = (token: string): string => createHash('sha256').update(token).digest('hex');

/** Makes the host's admin token valid. A new one replaces the last, and a revoked one stays revoked. */
export async function registerAdminToken(db: Db, token: string): Promise<void> {
  const hash = hashOf(token);
  await db
    .insertInto('token')
    .values({ id: 'admin', hash, role: 'admin', name: 'admin' })
    .onConflict((conflict) =>
      conflict
        .column('id')
        .doUpdateSet({ hash, revokedAt: null, createdAt: sql`now()` })
        .where('token.hash', '<>', hash),
    )
    .execute();
}

async function coursesAsTa(db: Db, login: string, now: Date): Promise<Caller['taOf']> {
  const rows = await db
    .selectFrom('person')
    .innerJoin('member', 'member.personId', 'person.id')
    .innerJoin('course', 'course.id', 'member.courseId')
    .select(['course.id', 'course.tag', 'course.endsAt', 'member.extendedTo', 'member.leftAt'])
    .where('person.login', '=', login)
    .where('member.role', '=', 'ta')
    .execute();
  return rows.filter((row) => isCurrent(row, row, now)).map(({ id, tag }) => ({ id, tag }));
}

export async function callerOf(db: Db, token: string, now: Date): Promise<Caller | null> {
  const found = await db
    .selectFrom('token')
    .select(['id as tokenId', 'role', 'name', 'login'])
    .where('hash', '=', hashOf(token))
    .where('revokedAt', 'is', null)
    .executeTakeFirst();
  if (!found) return null;
  return { ...found, taOf: found.login === null ? [] : await coursesAsTa(db, found.login, now) };
}
