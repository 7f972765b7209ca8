import { EventEmitter, once } from 'node:events';
import { Queue, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { type Selectable, sql } from 'kysely';
import type { SiteDocument } from '#policy/site.ts';
import { unlessBusy } from '#shared/db/locks.ts';
import { upsertRows } from '#shared/db/rows.ts';
import { QUEUE_PREFIX } from '#shared/events/redis.ts';
import { type Loop, startLoop } from '#shared/loop.ts';
import { type Context, findSite } from '../context.ts';
import type { Db, Sweep } from '../tables.ts';
import type { Pool } from '../tree/pool.ts';
import { loadUnfinishedWork, preflight } from './preflight.ts';
import { nextSweepAfter, type SweepTime, sweepTimeOf } from './retention.ts';
import { runSweep, sweepable } from './run.ts';

const QUEUE = 'sweeps';
const SCHEDULER_ID = 'nightly';
const EVERY_MS = 60_000;

export interface Sweeper extends Loop {
  /** Resolves when this process next finishes a sweep, or after the time given. */
  nextEnd(timeoutMs: number): Promise<unknown>;
}

const patternOf = ({ hour, minute }: SweepTime): string => `${minute} ${hour} * * *`;

export async function createSweep(db: Db, kind: Pick<Sweep, 'dryRun' | 'nightly'>): Promise<Selectable<Sweep>> {
  return db
    .insertInto('sweep')
    .values({
      ...kind,
      state: 'running',
      startedAt: new Date(),
      users: sweepable(db).select(sql<number>`count(*)`.as('users')),
    })
    .returningAll()
    .executeTakeFirstOrThrow();
}

export async function nextSweepAt(db: Db): Promise<Date | null> {
  return (await db.selectFrom('schedule').select('dueAt').executeTakeFirst())?.dueAt ?? null;
}

/** A new time of day counts from now, so that changing it never sets off a sweep that nobody was warned of. */
export async function storeSchedule(db: Db, site: SiteDocument, now: Date): Promise<void> {
  const time = sweepTimeOf(site);
  if (!time) return void (await db.deleteFrom('schedule').execute());
  const wanted = {
    id: 1,
    pattern: patternOf(time),
    timezone: time.timezone,
    dueAt: nextSweepAfter(now, time),
  } as const;
  const stored = await db.selectFrom('schedule').selectAll().executeTakeFirst();
  const stands =
    stored?.pattern === wanted.pattern && stored.timezone === wanted.timezone && stored.dueAt <= wanted.dueAt;
  if (!stands) await upsertRows(db, 'schedule', [wanted], { key: ['id'] });
}

/** However many nights were missed, one sweep makes up for them. While something is in its way, it stays due. */
async function createIfDue(context: Context, site: SiteDocument): Promise<void> {
  const { db, log } = context;
  const [time, dueAt, now] = [sweepTimeOf(site), await nextSweepAt(db), new Date()];
  if (!time || !dueAt || dueAt > now) return;
  const { obstacle } = await preflight(context, site, false);
  if (obstacle) return log.error({ obstacle }, 'the nightly sweep is held up');
  await loadUnfinishedWork(context);
  await db.transaction().execute(async (trx) => {
    await trx
      .updateTable('schedule')
      .set({ dueAt: nextSweepAfter(now, time) })
      .execute();
    await createSweep(trx, { dryRun: false, nightly: true });
  });
}

async function setAlarm(queue: Queue, time: SweepTime | undefined): Promise<void> {
  const set = await queue.getJobScheduler(SCHEDULER_ID);
  if (!time) {
    if (set) await queue.removeJobScheduler(SCHEDULER_ID);
  } else if (set?.pattern !== patternOf(time) || set.tz !== time.timezone) {
    const opts = { removeOnComplete: true, removeOnFail: true };
    await queue.upsertJobScheduler(SCHEDULER_ID, { pattern: patternOf(time), tz: time.timezone }, { opts });
  }
}

/**
 * Runs sweeps one after another, on one replica. BullMQ's job scheduler wakes it on time. Whether a sweep is due is
 * read from Postgres, so a job that Redis forgets or repeats neither loses a night nor doubles one.
 */
export function startSweeper(context: Context, redis: Redis, pool: Pool, afterSweep: () => void): Sweeper {
  const { db, log } = context;
  const options = { connection: redis, prefix: QUEUE_PREFIX };
  const queue = new Queue(QUEUE, options).on('error', () => {});
  const stopping = new AbortController();
  const ends = new EventEmitter().setMaxListeners(0);

  async function runWaiting(): Promise<void> {
    for (const sweep of await db
      .selectFrom('sweep')
      .selectAll()
      .where('state', '=', 'running')
      .orderBy('id')
      .execute()) {
      await runSweep(context, pool, sweep, stopping.signal);
      ends.emit('end');
      if (!sweep.dryRun) afterSweep();
    }
  }

  // A loop of its own, since a call to Redis waits for as long as Redis is away.
  const alarm = startLoop({ name: 'sweep alarm', everyMs: EVERY_MS, log }, async () => {
    const site = await findSite(db);
    if (site && redis.status === 'ready') await setAlarm(queue, sweepTimeOf(site));
  });
  const loop = startLoop({ name: 'sweeps', everyMs: EVERY_MS, log }, async () => {
    const site = await findSite(db);
    if (!site) return undefined;
    const hasRun = await unlessBusy(db, 'storage.sweep', async () => {
      await runWaiting();
      await createIfDue(context, site);
      await runWaiting();
    });
    // A clock that was wrong may have left the next sweep too far ahead.
    await context.serially(async (trx) => storeSchedule(trx, (await findSite(trx)) ?? site, new Date()));
    alarm.wake();
    return hasRun ? undefined : 1000;
  });
  const worker = new Worker(QUEUE, async () => loop.wake(), {
    ...options,
    drainDelay: 60,
    stalledInterval: EVERY_MS,
  }).on('error', () => {});

  return {
    wake: loop.wake,
    nextEnd: (timeoutMs) => once(ends, 'end', { signal: AbortSignal.timeout(timeoutMs) }).catch(() => {}),
    async stop() {
      stopping.abort();
      await pool.stop();
      await loop.stop();
      await alarm.stop();
      await Promise.all([worker.close(), queue.close()]);
    },
  };
}
