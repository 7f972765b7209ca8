import { sql } from 'kysely';
import { type Loop, startLoop } from '#shared/loop.ts';
import type { Context } from '../context.ts';
import type { Db } from '../tables.ts';
import { reviewJobs } from './review.ts';

const IDLE_MS = 60_000;

async function firstEndAfter(db: Db, instant: Date): Promise<Date | null> {
  const { rows } = await sql<{ first: Date | null }>`select least(
    (select min(ends_at) from course where ends_at > ${instant}),
    (select min(extended_to) from member where extended_to > ${instant})
  ) as first`.execute(db);
  return rows[0]?.first ?? null;
}

/**
 * Stops jobs at the instant that their course, or their owner's extension, ends. Ends that passed while Bursar was down
 * are dealt with before this returns. Wake it when an end may have changed.
 */
export async function startEndingAccess({ db, serially, policies, log }: Context): Promise<Loop> {
  let doneUntil = new Date(0);
  async function pass(): Promise<number> {
    const now = new Date();
    const leftMs = ((await firstEndAfter(db, doneUntil))?.getTime() ?? Infinity) - now.getTime();
    if (leftMs <= 0) {
      const inEndedCourse = sql<boolean>`job.course_id in (select id from course where ends_at <= ${now})`;
      await serially((trx) => reviewJobs(trx, policies, inEndedCourse, now));
    }
    doneUntil = now;
    return leftMs;
  }
  await pass();
  return startLoop({ name: 'endings', everyMs: IDLE_MS, log }, pass);
}
