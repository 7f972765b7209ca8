export const JOBS_CHANNEL = 'scheduler_jobs';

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
  create index on job (team_id) where ended_at is null and team_id is not null;

  create function revise_job() returns trigger language plpgsql as $$
    begin new.revision := nextval('job_revision'); return new; end $$;
  create trigger revise before update on job for each row execute function revise_job();
  create function notify_jobs() returns trigger language plpgsql as $$
    begin perform pg_notify('${JOBS_CHANNEL}', ''); return null; end $$;
  create trigger notify after insert or update on job execute function notify_jobs();

  create table run (
    job_id text references job,
    number integer,
    node text not null,
    started_at timestamptz not null,
    ended_at timestamptz,
    outcome text,
    charged_seconds bigint,
    cpu_seconds double precision,
    peak_memory_bytes bigint,
    primary key (job_id, number)
  );

  create table quota_standing (person_id integer primary key, version bigint not null, over json);
`;
