export const ledgerMigration = `
  create table budget (
    id integer primary key generated always as identity,
    course_id integer not null references course,
    holder_kind text not null check (holder_kind in ('team', 'student', 'ta')),
    holder_id integer not null,
    pot text not null,
    added_seconds bigint not null default 0,
    used_seconds bigint not null default 0 check (used_seconds >= 0),
    held_seconds bigint not null default 0 check (held_seconds >= 0),
    unique (holder_id, holder_kind, pot)
  ) with (fillfactor = 70);
  create index on budget (course_id);

  create table ledger (
    id bigint primary key generated always as identity,
    budget_id integer not null references budget,
    kind text not null check (kind in ('charge', 'top_up', 'refund', 'carried')),
    seconds bigint not null check (seconds >= 0),
    at timestamptz not null,
    job_id text,
    run_number integer,
    actor text,
    reason text
  );
  create index on ledger (budget_id, id);
  create unique index charged_and_refunded_once on ledger (job_id, run_number, kind) where job_id is not null;

  create function refuse_change() returns trigger language plpgsql as $$
    begin raise exception 'the ledger is append-only'; end $$;
  create trigger append_only before update or delete or truncate on ledger execute function refuse_change();
`;
