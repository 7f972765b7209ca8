import { type Expression, type SqlBool, sql } from 'kysely';
import type { JobFilters } from '#api/scheduler/jobs.ts';
import { accountSpellings } from '#policy/accounts.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import type { Caller } from '#shared/http/caller.ts';
import { newestCourseId } from '../courses.ts';
import type { Db } from '../tables.ts';
import { type JobQuery, selectJobs, withId } from './store.ts';

const ownedBy = (login: string | null): Expression<SqlBool> =>
  sql`job.person_id = (select max(id) from person where login = ${login})`;

/** The jobs that `oversees` grants a user. */
const overseenBy = ({ login, taOf }: Caller): Expression<SqlBool> =>
  sql`(${ownedBy(login)} or ${isAnyOf(
    'job.courseId',
    taOf.map(({ id }) => id),
  )})`;

/** An account has several spellings, and a job keeps the one that was shown when it ended. */
async function inAccount(db: Db, account: string): Promise<Expression<SqlBool>> {
  const tags = account.split('_').map((_, index, parts) => parts.slice(0, index + 1).join('_'));
  const courses = await db.selectFrom('course').selectAll().where(isAnyOf('tag', tags)).orderBy('id', 'desc').execute();
  for (const course of courses) {
    const jobType = Object.keys(course.settings.jobTypes).find((type) =>
      accountSpellings(course, type).includes(account),
    );
    if (jobType) return sql`job.course_id = ${course.id} and job_type = ${jobType}`;
  }
  return sql`${isAnyOf(
    'job.courseId',
    courses.map(({ id }) => id),
  )} and account = ${account}`;
}

/**
 * The jobs that meet the filters and that the caller may see. A user sees others' jobs while they are in the queue,
 * and, with `endedAfterRevision`, also those that have left it since then.
 */
export async function filteredJobs(
  db: Db,
  filters: JobFilters,
  caller: Caller,
  endedAfterRevision?: number,
): Promise<JobQuery> {
  const { user, account, course, pool, priority, name, id, array } = filters;
  let jobs = selectJobs(db);
  if (user) jobs = jobs.where(ownedBy(user.toLowerCase()));
  if (account) jobs = jobs.where(await inAccount(db, account.toLowerCase()));
  const courseId = course ? await newestCourseId(db, course.toLowerCase()) : undefined;
  if (courseId !== undefined) jobs = jobs.where('job.courseId', '=', courseId);
  if (pool) jobs = jobs.where('pool', '=', pool);
  if (priority) jobs = jobs.where('priority', '=', priority);
  if (name) jobs = jobs.where('name', '=', name);
  if (id) jobs = withId(jobs, id);
  if (array) jobs = withId(jobs, array);

  if (caller.role === 'spawner') return jobs.where('priority', '=', 'interactive');
  // A TA sees all of their own course, and with no condition to add, Postgres reads no more than the page.
  if (caller.role === 'admin' || caller.taOf.some((taught) => taught.id === courseId)) return jobs;
  // A filter must not give away a name that the view hides.
  if (name) return jobs.where(overseenBy(caller));
  return jobs.where((eb) =>
    eb.or([
      overseenBy(caller),
      eb('endedAt', 'is', null),
      ...(endedAfterRevision === undefined ? [] : [eb('revision', '>', endedAfterRevision)]),
    ]),
  );
}
