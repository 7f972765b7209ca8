import { type SelectQueryBuilder, sql } from 'kysely';
import { distinct } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { Problem } from '#shared/problem.ts';
import type { Db, Job, Tables } from '../tables.ts';

export type OwnedJob = Job & { login: string };
export type JobQuery = SelectQueryBuilder<Tables, 'job' | 'person', OwnedJob>;

/** Jobs with their owners' logins. */
export const selectJobs = (db: Db): JobQuery =>
  db.selectFrom('job').innerJoin('person', 'person.id', 'job.personId').selectAll('job').select('login');

export const loadJobs = (db: Db, ids: string[]): Promise<Job[]> =>
  db.selectFrom('job').selectAll().where(isAnyOf('id', ids)).execute();

/** Narrows to the job with this id, or to all the tasks of the array with it. */
export const withId = (jobs: JobQuery, id: string): JobQuery =>
  /^[1-9]\d{0,14}$/.test(id) ? jobs.where('number', '=', Number(id)) : jobs.where('job.id', '=', id);

/** Erases the environment of each of these jobs' submissions that has no unfinished task left. */
export async function eraseSecrets(trx: Db, jobs: Pick<Job, 'number'>[]): Promise<void> {
  if (jobs.length === 0) return;
  await trx
    .updateTable('submission')
    .set({ env: null })
    .where(isAnyOf('number', distinct(jobs.map(({ number }) => number))))
    .where('env', 'is not', null)
    .where(sql<boolean>`not exists (select from job where job.number = submission.number and ended_at is null)`)
    .execute();
}

/** It has a code of its own, so that a client can tell it from a wrong address. */
export const jobNotFound = (id: string): Problem => new Problem(404, 'job_not_found', `There is no job ${id}.`);
