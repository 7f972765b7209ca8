import { sql } from 'kysely';
import { formatDuration } from '#policy/quantities.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { type Loop, startLoop } from '#shared/loop.ts';
import type { Context } from '../context.ts';
import type { Db } from '../tables.ts';
import { cancelJobs } from './cancel.ts';

const IDLE_MS = 60_000;
const expiry = sql<Date>`renewed_at + seconds * interval '1 second'`;

export async function renewLease(db: Db, number: number, now: Date): Promise<void> {
  await db.updateTable('lease').set({ renewedAt: now }).where('number', '=', number).execute();
}

async function dropUnpolled(trx: Db, now: Date): Promise<void> {
  const { rows: expired } = await sql<{ number: number; seconds: number }>`
    delete from lease where ${expiry} <= ${now} returning number, seconds`.execute(trx);
  const periods = new Map(expired.map(({ number, seconds }) => [number, formatDuration(seconds)]));
  const jobs = await trx
    .selectFrom('job')
    .selectAll()
    .where(isAnyOf('number', [...periods.keys()]))
    .where('state', '=', 'waiting')
    .where('runCount', '=', 0)
    .execute();
  const reasonFor = (number: number): string =>
    `Dropped from the queue, since nobody had asked after it for ${periods.get(number)}.`;
  await cancelJobs(
    trx,
    jobs.map((job) => ({ job, reason: reasonFor(job.number) })),
    now,
  );
}

/** Cancels the jobs with `dropIfUnpolled` that nobody is waiting for any more. Wake it when one is submitted. */
export async function startDroppingUnpolled({ db, serially, log }: Context): Promise<Loop> {
  // Nobody could poll while Bursar was down.
  await db.updateTable('lease').set({ renewedAt: new Date() }).execute();
  return startLoop({ name: 'unpolled jobs', everyMs: IDLE_MS, log }, async () => {
    const { rows } = await sql<{ next: Date | null }>`select min(${expiry}) as next from lease`.execute(db);
    const leftMs = (rows[0]?.next?.getTime() ?? Infinity) - Date.now();
    if (leftMs <= 0) await serially((trx) => dropUnpolled(trx, new Date()));
    return leftMs;
  });
}
