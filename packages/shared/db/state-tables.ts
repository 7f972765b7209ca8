import type { Kysely } from 'kysely';
import type { StateChange } from '#api/events.ts';
import type { StateTables } from '#policy/state.ts';
import { upsertRows } from './rows.ts';

/** The tables of `StateTables`. Accounts holds the originals; the scheduler and storage each keep a copy. */
export const stateTablesMigration = `
  create table site (
    id integer primary key check (id = 1),
    version bigint not null,
    document json not null,
    login_gid integer not null
  );
  create table course (
    id integer primary key,
    version bigint not null,
    tag text not null,
    settings json not null,
    bare_job_type text,
    ends_at timestamptz,
    suspended boolean not null,
    gid integer not null,
    ta_gid integer not null
  );
  create index on course (tag, id);
  create table team (
    id integer primary key,
    version bigint not null,
    course_id integer not null references course,
    name text not null,
    gid integer not null
  );
  create index on team (course_id, name);
  create table person (
    id integer primary key,
    version bigint not null,
    login text not null,
    uid bigint,
    gid bigint,
    host_home text,
    erased boolean not null,
    suspended boolean not null
  );
  create index on person (login);
  create table member (
    id integer primary key,
    version bigint not null,
    course_id integer not null references course,
    person_id integer not null references person,
    role text not null check (role in ('student', 'ta')),
    team_id integer references team,
    extended_to timestamptz,
    left_at timestamptz,
    unique (course_id, person_id)
  );
  create index on member (person_id);
  create index on member (team_id);
`;

/** Stores a change, keeping any row that is already newer. */
export async function storeState<Tables extends StateTables>(trx: Kysely<Tables>, change: StateChange): Promise<void> {
  const db = trx as unknown as Kysely<StateTables>;
  const newerById = { key: ['id' as const], ifNewer: true };
  await upsertRows(db, 'site', [change.site], newerById);
  await upsertRows(db, 'course', change.courses, newerById);
  await upsertRows(db, 'team', change.teams, newerById);
  await upsertRows(db, 'person', change.people, newerById);
  await upsertRows(db, 'member', change.members, newerById);
}
