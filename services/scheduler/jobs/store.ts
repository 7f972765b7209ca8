import { sql } from 'kysely';
import { distinct } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import type { Db, Job } from '../tables.ts';

export const loadJobs = (db: Db, ids: string[]): Promise<Job[]> =>
  db.selectFrom('job').selectAll().where(isAnyOf('id', ids)).execute();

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
