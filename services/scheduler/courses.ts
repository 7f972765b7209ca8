import type { Caller } from '#shared/http/caller.ts';
import { forbidden, notFound } from '#shared/problem.ts';
import type { CoursePolicy, PolicyCache } from './policy.ts';
import type { Db } from './tables.ts';

/** Null if no course has had the tag. */
export async function newestCourseId(db: Db, tag: string): Promise<number | null> {
  const newest = db.selectFrom('course').select(({ fn }) => fn.max<number | null>('id').as('id'));
  return (await newest.where('tag', '=', tag).executeTakeFirstOrThrow()).id;
}

/** The course that a tag means today. A TA whose access outlasts last year's course has no rights in this year's. */
export async function courseByTag(db: Db, policies: PolicyCache, tag: string, caller: Caller): Promise<CoursePolicy> {
  const courseId = await newestCourseId(db, tag);
  const policy = courseId === null ? undefined : await policies.latest(db, [courseId]);
  if (courseId === null || !policy) throw notFound(`There is no course ${tag}.`);
  if (caller.role !== 'admin' && !caller.taOf.some(({ id }) => id === courseId)) {
    throw forbidden(`Only an admin or a TA of today's ${tag} may call this.`);
  }
  return policy.course(courseId);
}
