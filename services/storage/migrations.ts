import type { Migrations } from '#shared/db/migrate.ts';
import { stateTablesMigration } from '#shared/db/state-tables.ts';
import { outboxMigration } from '#shared/events/outbox.ts';

export const migrations: Migrations = {
  outbox: outboxMigration,
  state: stateTablesMigration,
  storage: `create table directory (area text, owner_id integer, path text not null, primary key (area, owner_id))`,
};
