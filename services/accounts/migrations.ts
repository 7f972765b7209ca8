import type { Migrations } from '#shared/db/migrate.ts';
import { stateTablesMigration } from '#shared/db/state-tables.ts';
import { outboxMigration } from '#shared/events/outbox.ts';

export const migrations: Migrations = {
  outbox: outboxMigration,
  state: stateTablesMigration,
  accounts: `
    create unique index on person (login);
    create unique index on person (uid) where host_home is null;
    create index on person (uid);
    create table counter (name text primary key, last bigint not null);
    create table definition (course_id integer primary key references course, digest text not null);
    create table token (
      id text primary key,
      hash text not null unique,
      role text not null,
      name text not null,
      login text,
      created_at timestamptz not null default now(),
      is_personal boolean not null default false,
      expires_at timestamptz,
      revoked_at timestamptz
    );
    create table audit (
      id uuid primary key,
      at timestamptz not null,
      actor text not null,
      action text not null,
      subject text not null,
      course_id integer,
      reason text,
      details json not null
    );
  `,
};
