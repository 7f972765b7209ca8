import type { Course } from '#policy/state.ts';
import { notFound } from '#shared/problem.ts';
import type { Db } from '../tables.ts';

/** The latest course with this tag. Any earlier one has ended. */
export const findCourse = (db: Db, tag: string): Promise<Course | undefined> =>
  db.selectFrom('course').selectAll().where('tag', '=', tag).orderBy('id', 'desc').limit(1).executeTakeFirst();

export async function loadCourse(db: Db, tag: string): Promise<Course> {
  const course = await findCourse(db, tag);
  if (!course) throw notFound(`There is no course ${tag}.`);
  return course;
}
