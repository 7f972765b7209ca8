import type { Caller } from '#shared/http/caller.ts';
import { isNewestOfTag, lastsAt } from '../conditions.ts';
import type { Db } from '../tables.ts';
import { hashOf, isValidAt } from './store.ts';

/** Rights go by tag, so a TA whose extension outlasts last year's course must have none in this year's. */
function coursesAsTa(db: Db, login: string, now: Date): Promise<Caller['taOf']> {
  return db
    .selectFrom('person')
    .innerJoin('member', 'member.personId', 'person.id')
    .innerJoin('course', 'course.id', 'member.courseId')
    .select(['course.id', 'course.tag'])
    .where('person.login', '=', login)
    .where('person.suspended', '=', false)
    .where('member.role', '=', 'ta')
    .where(lastsAt(now))
    .where(isNewestOfTag)
    .orderBy('course.tag')
    .execute();
}

export async function callerByToken(db: Db, token: string, now: Date): Promise<Caller | null> {
  const found = await db
    .selectFrom('token')
    .select(['id as tokenId', 'role', 'name', 'login'])
    .where('hash', '=', hashOf(token))
    .where(isValidAt(now))
    .executeTakeFirst();
  if (!found) return null;
  const { login } = found;
  return login === null ? { ...found, taOf: [] } : { ...found, name: login, taOf: await coursesAsTa(db, login, now) };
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
  return { role: 'user', name: login, login, tokenId: null, taOf: await coursesAsTa(db, login, now) };
}
