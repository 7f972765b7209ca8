import Type from 'typebox';
import type { Course } from '#policy/state.ts';
import { notFound } from '#shared/problem.ts';
import type { Db } from './tables.ts';

/** An id as a page's cursor. */
export const Id = Type.Integer({ minimum: 0, maximum: Number.MAX_SAFE_INTEGER });

/** An id from a path. What is not one becomes one that nothing has. */
export const idIn = (text: string): number => (/^\d{1,15}$/.test(text) ? Number(text) : -1);

export async function personIdOf(db: Db, login: string): Promise<number> {
  const person = await db
    .selectFrom('person')
    .select('id')
    .where('login', '=', login)
    .orderBy('id', 'desc')
    .executeTakeFirst();
  if (!person) throw notFound(`Nobody has the login ${login}.`);
  return person.id;
}

/** A tag that has been used again means the newest course. */
export async function courseOf(db: Db, tag: string): Promise<Course> {
  const course = await db
    .selectFrom('course')
    .selectAll()
    .where('tag', '=', tag)
    .orderBy('id', 'desc')
    .executeTakeFirst();
  if (!course) throw notFound(`There is no course ${tag}.`);
  return course;
}
