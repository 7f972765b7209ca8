import { EventEmitter, once } from 'node:events';
import { Queue, QueueEvents } from 'bullmq';
import type { Redis } from 'ioredis';
import { type Kysely, sql } from 'kysely';
import { mustGet } from '../collections.ts';
import type { Notifications } from '../db/listen.ts';
import { isAnyOf } from '../db/rows.ts';
import type { Logger } from '../log.ts';
import { startLoop } from '../loop.ts';
import type { Backend } from '../settings.ts';
import { type OutboxTable, outboxChannel } from './outbox.ts';
import { type Envelope, QUEUE_PREFIX } from './redis.ts';

const BATCH = 200;
/** A row still here after this long is offered again. BullMQ ignores it unless Redis has forgotten the job. */
const REOFFER_MS = 2000;
/** An event that used up its attempts gets more now and then, so that an outage heals without an admin. */
const REOFFER_FAILED_MS = 30_000;
const IDLE_MS = 10_000;
const RECHECK_MS = 250;

const jobOptions = {
  attempts: 5,
  backoff: { type: 'exponential', delay: 250 },
  removeOnComplete: true,
  removeOnFail: true,
};

export interface Relay {
  /** Waits until every service has handled what is now in the outbox about `subject`. False if time ran out. */
  delivered(subject: string, timeoutMs: number): Promise<boolean>;
  wake(): void;
  stop(): Promise<void>;
}

export interface RelayOptions {
  source: Backend;
  destinations: readonly Backend[];
  db: Kysely<{ outbox: OutboxTable }>;
  redis: Redis;
  notifications: Notifications;
  log: Logger;
}

/** Carries outbox rows to their services' queues, and deletes each when its job has completed. */
export function startRelay({ source, destinations, db, redis, notifications, log }: RelayOptions): Relay {
  const options = { connection: redis, prefix: QUEUE_PREFIX, streams: { events: { maxLen: 1000 } } };
  const queues = new Map(destinations.map((name) => [name, new Queue<Envelope>(name, options).on('error', () => {})]));
  // From the start of the stream, so that a job that completes while a watcher connects is not missed.
  const watchers = destinations.map((name) =>
    new QueueEvents(name, { ...options, lastEventId: '0' }).on('error', () => {}),
  );
  const settled = new EventEmitter().setMaxListeners(0);
  const completed: string[] = [];
  const failed: { id: string; error: string }[] = [];

  async function recordOutcomes(): Promise<void> {
    for (const { id, error } of failed.splice(0)) {
      log.error({ eventId: id, error }, 'event failed on every attempt');
      await db.updateTable('outbox').set({ failedAt: new Date(), error }).where('id', '=', id).execute();
    }
    if (completed.length === 0) return;
    await db
      .deleteFrom('outbox')
      .where(isAnyOf('id', completed.splice(0)))
      .execute();
    settled.emit('settled');
  }

  async function offerRows(): Promise<number> {
    const rows = await db
      .selectFrom('outbox')
      .selectAll()
      .where(
        sql<boolean>`relayed_at is null or relayed_at < now() - interval '1 ms' * case when failed_at is null then ${REOFFER_MS}::int else ${REOFFER_FAILED_MS} end`,
      )
      .orderBy('relayedAt', (order) => order.asc().nullsFirst())
      .orderBy('createdAt')
      .limit(BATCH)
      .execute();
    if (rows.length === 0) return 0;
    for (const [destination, group] of Map.groupBy(rows, (row) => row.destination)) {
      await mustGet(queues, destination).addBulk(
        group.map(({ id, topic, payload, requestId, createdAt }) => ({
          name: topic,
          data: { requestId, createdAt: createdAt.getTime(), payload },
          opts: { ...jobOptions, jobId: `${source}-${id}` },
        })),
      );
    }
    const ids = rows.map(({ id }) => id);
    await db.updateTable('outbox').set({ relayedAt: sql`now()` }).where(isAnyOf('id', ids)).execute();
    return rows.length;
  }

  const loop = startLoop({ name: 'relay', everyMs: IDLE_MS, log }, async () => {
    await recordOutcomes();
    if (redis.status !== 'ready') return RECHECK_MS;
    if ((await offerRows()) === BATCH) return 0;
    const outstanding = await db.selectFrom('outbox').select('id').where('failedAt', 'is', null).limit(1).execute();
    return outstanding.length > 0 ? REOFFER_MS / 2 : IDLE_MS;
  });
  notifications.on(outboxChannel(source), loop.wake);

  function onOutcome(jobId: string, record: (rowId: string) => void): void {
    if (!jobId.startsWith(`${source}-`)) return;
    record(jobId.slice(source.length + 1));
    loop.wake();
  }
  for (const watcher of watchers) {
    watcher.on('completed', ({ jobId }) => onOutcome(jobId, (id) => completed.push(id)));
    watcher.on('failed', ({ jobId, failedReason }) =>
      onOutcome(jobId, (id) => failed.push({ id, error: failedReason })),
    );
  }

  return {
    wake: loop.wake,
    async delivered(subject, timeoutMs) {
      const deadline = Date.now() + timeoutMs;
      let pending = db.selectFrom('outbox').select('id').where('subject', '=', subject);
      for (;;) {
        // Subscribed before the query, so that a deletion in between is not missed.
        const change = once(settled, 'settled', { signal: AbortSignal.timeout(RECHECK_MS) }).catch(() => {});
        const ids = (await pending.execute()).map(({ id }) => id);
        if (ids.length === 0) return true;
        if (Date.now() >= deadline) return false;
        pending = pending.clearWhere().where(isAnyOf('id', ids));
        await change;
      }
    },
    async stop() {
      await loop.stop();
      await Promise.all([...queues.values(), ...watchers].map((each) => each.close()));
    },
  };
}
