import type { Generated, Kysely, Selectable } from 'kysely';
import type { AuditEntry } from '#api/events.ts';
import type { Role } from '#api/operation.ts';
import type { StateTables } from '#policy/state.ts';
import type { OutboxTable } from '#shared/events/outbox.ts';

export interface Tables extends StateTables {
  outbox: OutboxTable;
  counter: { name: string; last: number };
  /** The definition that each course was last given, to recognise a repeat. */
  definition: { courseId: number; digest: string };
  token: {
    id: string;
    hash: string;
    role: Role;
    name: string;
    login: string | null;
    createdAt: Generated<Date>;
    isPersonal: Generated<boolean>;
    expiresAt: Date | null;
    revokedAt: Date | null;
  };
  audit: AuditEntry;
}

export type Db = Kysely<Tables>;
export type Token = Selectable<Tables['token']>;
