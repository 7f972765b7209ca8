import { randomUUID } from 'node:crypto';
import { type Generated, type Kysely, sql } from 'kysely';
import { type AuditEntry, type Events, LISTENERS, type Topic } from '#api/events.ts';
import type { Origin } from '../http/caller.ts';
import type { Backend } from '../settings.ts';

/** One event on its way to one service. The row stays until that service has handled it. */
export interface OutboxTable {
  id: Generated<string>;
  destination: Backend;
  topic: Topic;
  /** What the event is about, so that a write can wait for everything about its course. */
  subject: string | null;
  payload: unknown;
  requestId: string;
  createdAt: Generated<Date>;
  relayedAt: Date | null;
  failedAt: Date | null;
  error: string | null;
}

export const outboxMigration = `
  create table outbox (
    id uuid primary key default gen_random_uuid(),
    destination text not null,
    topic text not null,
    subject text,
    payload json not null,
    request_id text not null,
    created_at timestamptz not null default clock_timestamp(),
    relayed_at timestamptz,
    failed_at timestamptz,
    error text
  );
  create function notify_outbox() returns trigger language plpgsql as $$
    begin perform pg_notify(tg_table_schema || '_outbox', ''); return null; end $$;
  create trigger notify after insert on outbox execute function notify_outbox();
`;

export const outboxChannel = (service: Backend): string => `${service}_outbox`;

/** Records an event in the transaction that caused it, so that both happen or neither does. */
export async function publish<Tables, T extends Topic>(
  trx: Kysely<Tables>,
  topic: T,
  payload: Events[T],
  { requestId, subject }: { requestId: string; subject?: string },
): Promise<void> {
  await sql`insert into outbox (destination, topic, subject, payload, request_id)
    select unnest(${LISTENERS[topic]}::text[]), ${topic}, ${subject ?? null}, ${JSON.stringify(payload)}, ${requestId}`.execute(
    trx,
  );
}

export type Deed = Pick<AuditEntry, 'action' | 'subject'> & Partial<Pick<AuditEntry, 'courseId' | 'details'>>;

export function auditEntry({ actor, reason }: Origin, deed: Deed): AuditEntry {
  return { id: randomUUID(), at: new Date().toISOString(), actor, reason, courseId: null, details: {}, ...deed };
}

/** Sends who did what, when and why to the audit log in accounts. */
export function audit<Tables>(trx: Kysely<Tables>, origin: Origin, deed: Deed): Promise<void> {
  return publish(trx, 'audit', auditEntry(origin, deed), origin);
}
