import type { Kysely } from 'kysely';
import type { Area } from '#policy/layout.ts';
import type { StateTables } from '#policy/state.ts';
import type { OutboxTable } from '#shared/events/outbox.ts';

/** A directory that Bursar made. `ownerId` is a person for a home or scratch, and a course for a course folder. */
export interface Directory {
  area: Area;
  ownerId: number;
  path: string;
}

export interface Tables extends StateTables {
  outbox: OutboxTable;
  directory: Directory;
}

export type Db = Kysely<Tables>;
