import { indexBy } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import type { Caller } from '#shared/http/caller.ts';
import { isNewestOfTag, lastsAt } from '../conditions.ts';
import type { Db } from '../tables.ts';
import { hashOf, isValidAt } from './store.ts';

/** By login. Rights go by tag, so a TA whose extension outlasts last year's course must have none in this year's. */
async function coursesAsTa(db: Db, logins: string[], now: Date): Promise<Map<string, Caller['taOf']>> {
  const courses = new Map<string, Caller['taOf']>();
  if (logins.length === 0) return courses;
  const rows = await db
    .selectFrom('person')
    .innerJoin('member', 'member.personId', 'person.id')
    .innerJoin('course', 'course.id', 'member.courseId')
    .select(['person.login', 'course.id', 'course.tag'])
    .where(isAnyOf('person.login', logins))
    .where('person.suspended', '=', false)
    .where('member.role', '=', 'ta')
    .where(lastsAt(now))
    .where(isNewestOfTag)
    .orderBy('course.tag')
    .execute();
  for (const { login, ...course } of rows) courses.getOrInsert(login, []).push(course);
  return courses;
}

/** Whose each token is, in the same order. */
export async function callersByToken(db: Db, tokens: string[], now: Date): Promise<(Caller | null)[]> {
  const hashes = tokens.map(hashOf);
  const rows = await db
    .selectFrom('token')
    .select(['id', 'hash', 'role', 'name', 'login'])
    .where(isAnyOf('hash', hashes))
    .where(isValidAt(now))
    .execute();
  const valid = indexBy(rows, ({ hash }) => hash);
  const courses = await coursesAsTa(
    db,
    rows.flatMap(({ login }) => login ?? []),
    now,
  );
  return hashes.map((hash) => {
    const token = valid.get(hash);
    if (!token) return null;
    const { id, role, name, login } = token;
    return { tokenId: id, role, name: login ?? name, login, taOf: courses.get(login ?? '') ?? [] };
  });
}

/** A uid that two logins share says nothing about who is calling. */
export async function callerByUid(db: Db, uid: number, now: Date): Promise<Caller | null> {
  const [person, another] = await db
    .selectFrom('person')
    .select('login')
    .where('uid', '=', uid)
    .where('erased', '=', false)
    .limit(2)
    .execute();
  if (!person || another) return null;
  const { login } = person;
  return {
    role: 'user',
    name: login,
    login,
    tokenId: null,
    taOf: (await coursesAsTa(db, [login], now)).get(login) ?? [],
  };
}
