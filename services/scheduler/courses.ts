import type { Caller } from '#shared/http/caller.ts';
import { forbidden, notFound } from '#shared/problem.ts';
import type { CoursePolicy, PolicyCache } from './policy.ts';
import type { Db } from './tables.ts';

/** The course that a tag means today. A TA whose access outlasts last year's course has no rights in this year's. */
export async function courseByTag(db: Db, policies: PolicyCache, tag: string, caller: Caller): Promise<CoursePolicy> {
  const found = await db
    .selectFrom('course')
    .select('id')
    .where('tag', '=', tag)
    .orderBy('id', 'desc')
    .executeTakeFirst();
  const policy = found && (await policies.latest(db, [found.id]));
  if (!found || !policy) throw notFound(`There is no course ${tag}.`);
  if (caller.role !== 'admin' && !caller.taOf.some(({ id }) => id === found.id)) {
    throw forbidden(`Only an admin or a TA of today's ${tag} may call this.`);
  }
  return policy.course(found.id);
}
