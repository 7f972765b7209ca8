import { type Kysely, sql } from 'kysely';
import { Gauge } from 'prom-client';
import type { outboxOperations } from '#api/outbox.ts';
import type { Handlers } from '../http/implement.ts';
import { notFound } from '../problem.ts';
import type { Backend } from '../settings.ts';
import type { OutboxTable } from './outbox.ts';
import type { Relay } from './relay.ts';

type Db = Kysely<{ outbox: OutboxTable }>;

const MAX_LISTED = 300;

/** Lets an admin see what has not been delivered, and retry it. */
export const outboxHandlers = (source: Backend, db: Db, relay: Relay): Handlers<typeof outboxOperations> => ({
  async 'GET /internal/events'() {
    const rows = await db
      .selectFrom('outbox')
      .select(['id', 'destination', 'topic', 'subject', 'requestId', 'createdAt', 'failedAt', 'error'])
      .orderBy('failedAt')
      .orderBy('createdAt')
      .limit(MAX_LISTED)
      .execute();
    return rows.map((row) => ({
      ...row,
      source,
      createdAt: row.createdAt.toISOString(),
      failedAt: row.failedAt?.toISOString() ?? null,
    }));
  },

  async 'POST /internal/events/{id}/retry'({ params: { id } }) {
    const { numUpdatedRows } = await db
      .updateTable('outbox')
      .set({ relayedAt: null, failedAt: null })
      .where(sql<boolean>`id::text = ${id}`)
      .executeTakeFirst();
    if (numUpdatedRows === 0n) throw notFound(`No event ${id} is waiting in ${source}. It may have been delivered.`);
    relay.wake();
    return null;
  },
});

export function measureOutbox(db: Db): void {
  const gauge = (name: string, help: string, aggregate: string): Gauge =>
    new Gauge({
      name,
      help,
      async collect() {
        const row = await db
          .selectFrom('outbox')
          .select(sql.raw<number | null>(aggregate).as('value'))
          .executeTakeFirst();
        this.set(row?.value ?? 0);
      },
    });
  gauge('bursar_events_pending', 'Events that their service has not handled yet.', 'count(*)');
  gauge('bursar_events_failed', 'Events that failed on every attempt so far.', 'count(failed_at)');
  gauge(
    'bursar_oldest_event_age_seconds',
    'Age of the oldest pending event.',
    'extract(epoch from now() - min(created_at))',
  );
}
