export const JOBS_CHANNEL = 'scheduler_jobs';

/** The jobs that can stand in an interactive job's way. Queries repeat it word for word, to use its indexes. */
export const TAKES_SLOT = "ended_at is null and (state = 'running' or priority = 'interactive')";

export const jobsMigration = `
  create table submission (
    number bigint primary key,
    command json,
    script text,
    workdir text,
    env json,
    wants_port boolean not null,
    request_id text not null
  );

  create sequence job_revision;
  create table job (
    id text primary key,
    number bigint not null,
    task integer,
    revision bigint not null default nextval('job_revision'),
    engine_id text,
    name text,
    person_id integer not null,
    member_id integer not null,
    course_id integer not null,
    team_id integer,
    budget_id integer not null,
    account text not null,
    job_type text not null,
    pool text not null,
    priority text not null,
    resources json not null,
    time_limit_seconds bigint not null,
    excepted_runtime_seconds bigint,
    grace_seconds bigint not null,
    held_seconds bigint not null check (held_seconds >= 0),
    state text not null,
    reason text,
    exit_code integer,
    stop_request text,
    yields_to text,
    run_count integer not null,
    lost_count integer not null,
    run json,
    submitted_at timestamptz not null,
    ended_at timestamptz
  );
  create index on job (revision);
  create index on job (number, (coalesce(task, -1)));
  create index on job (person_id, number);
  create index on job (person_id) where ended_at is null;
  create index on job (course_id, number);
  create index on job (budget_id, number) where ended_at is null;
  create index on job (state, pool) where ended_at is null;
  create index on job (person_id) where ${TAKES_SLOT};
  create index on job (team_id, person_id) where ${TAKES_SLOT};

  create function revise_job() returns trigger language plpgsql as $$
    begin new.revision := nextval('job_revision'); return new; end $$;
  create trigger revise before update on job for each row execute function revise_job();
  create function notify_jobs() returns trigger language plpgsql as $$
    begin perform pg_notify('${JOBS_CHANNEL}', ''); return null; end $$;
  create trigger notify after insert or update on job execute function notify_jobs();

  create table run (
    job_id text references job,
    number integer,
    member_id integer not null,
    node text not null,
    started_at timestamptz not null,
    ended_at timestamptz,
    outcome text,
    charged_seconds bigint,
    cpu_seconds double precision,
    peak_memory_bytes bigint,
    primary key (job_id, number)
  );

  create index on run (member_id, started_at);
  create index on run (node, ended_at);

  create table backlog (person_id integer, pool text, jobs integer not null, primary key (person_id, pool))
    with (fillfactor = 50);
  create function count_new_jobs() returns trigger language plpgsql as $$ begin
    insert into backlog select person_id, pool, count(*) from new_jobs where ended_at is null group by 1, 2
    on conflict (person_id, pool) do update set jobs = backlog.jobs + excluded.jobs;
    return null; end $$;
  create trigger count_new after insert on job referencing new table as new_jobs execute function count_new_jobs();
  create function count_changed_jobs() returns trigger language plpgsql as $$ begin
    insert into backlog select person_id, pool, sum(step) from (
      select person_id, pool, 1 as step from new_jobs where ended_at is null
      union all select person_id, pool, -1 from old_jobs where ended_at is null
    ) as steps group by 1, 2 having sum(step) <> 0
    on conflict (person_id, pool) do update set jobs = backlog.jobs + excluded.jobs;
    return null; end $$;
  create trigger count_changed after update on job referencing old table as old_jobs new table as new_jobs
    execute function count_changed_jobs();

  create table lease (number bigint primary key, seconds bigint not null, renewed_at timestamptz not null);

  create table receipt (
    key text primary key,
    fingerprint text not null,
    outcome json not null,
    created_at timestamptz not null default now()
  );
  create index on receipt (created_at);

  create index on member (extended_to) where extended_to is not null;

  create table quota_standing (person_id integer primary key, version bigint not null, over json);
`;
