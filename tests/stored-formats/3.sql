SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA accounts;
CREATE SCHEMA scheduler;
CREATE SCHEMA storage;
CREATE FUNCTION accounts.notify_outbox() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
    begin perform pg_notify(tg_table_schema || '_outbox', ''); return null; end $$;
CREATE FUNCTION scheduler.count_changed_jobs() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ begin
    insert into backlog select person_id, pool, sum(step) from (
      select person_id, pool, 1 as step from new_jobs where ended_at is null
      union all select person_id, pool, -1 from old_jobs where ended_at is null
    ) as steps group by 1, 2 having sum(step) <> 0
    on conflict (person_id, pool) do update set jobs = backlog.jobs + excluded.jobs;
    return null; end $$;
CREATE FUNCTION scheduler.count_new_jobs() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ begin
    insert into backlog select person_id, pool, count(*) from new_jobs where ended_at is null group by 1, 2
    on conflict (person_id, pool) do update set jobs = backlog.jobs + excluded.jobs;
    return null; end $$;
CREATE FUNCTION scheduler.notify_capacity() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
      begin perform pg_notify('scheduler_capacity', ''); return null; end $$;
CREATE FUNCTION scheduler.notify_jobs() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
    begin perform pg_notify('scheduler_jobs', ''); return null; end $$;
CREATE FUNCTION scheduler.notify_outbox() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
    begin perform pg_notify(tg_table_schema || '_outbox', ''); return null; end $$;
CREATE FUNCTION scheduler.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
    begin raise exception 'the ledger is append-only'; end $$;
CREATE FUNCTION scheduler.revise_job() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
    begin new.revision := nextval('job_revision'); return new; end $$;
CREATE FUNCTION storage.notify_outbox() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
    begin perform pg_notify(tg_table_schema || '_outbox', ''); return null; end $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE accounts.address (
    id integer NOT NULL,
    address text NOT NULL,
    person_id integer NOT NULL,
    course_id integer,
    is_site_wide boolean DEFAULT true NOT NULL,
    CONSTRAINT address_check CHECK ((is_site_wide OR (course_id IS NOT NULL)))
);
ALTER TABLE accounts.address ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME accounts.address_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE accounts.audit (
    id uuid NOT NULL,
    "position" bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    course_id integer,
    reason text,
    details json NOT NULL
);
ALTER TABLE accounts.audit ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME accounts.audit_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE accounts.counter (
    name text NOT NULL,
    last bigint NOT NULL
);
CREATE TABLE accounts.course (
    id integer NOT NULL,
    version bigint NOT NULL,
    tag text NOT NULL,
    settings json NOT NULL,
    bare_job_type text,
    ends_at timestamp with time zone,
    suspended boolean NOT NULL,
    gid integer NOT NULL,
    ta_gid integer NOT NULL
);
CREATE TABLE accounts.course_record (
    course_id integer NOT NULL,
    digest text,
    revision bigint NOT NULL,
    student_count integer NOT NULL,
    ta_count integer NOT NULL,
    team_count integer NOT NULL,
    last_auto_team integer NOT NULL,
    directory_problem text,
    added_by_tas integer DEFAULT 0 NOT NULL
);
CREATE TABLE accounts.mail (
    key text NOT NULL,
    letter json,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE accounts.member (
    id integer NOT NULL,
    version bigint NOT NULL,
    course_id integer NOT NULL,
    person_id integer NOT NULL,
    role text NOT NULL,
    team_id integer,
    extended_to timestamp with time zone,
    left_at timestamp with time zone,
    CONSTRAINT member_role_check CHECK ((role = ANY (ARRAY['student'::text, 'ta'::text])))
);
CREATE TABLE accounts.member_record (
    member_id integer NOT NULL,
    is_auto_placed boolean NOT NULL,
    is_follower boolean NOT NULL
);
CREATE TABLE accounts.migration (
    name text NOT NULL,
    applied_at timestamp with time zone NOT NULL
);
CREATE TABLE accounts.outbox (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    destination text NOT NULL,
    topic text NOT NULL,
    subject text,
    payload json NOT NULL,
    request_id text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    relayed_at timestamp with time zone,
    failed_at timestamp with time zone,
    error text
);
CREATE TABLE accounts.person (
    id integer NOT NULL,
    version bigint NOT NULL,
    login text NOT NULL,
    uid bigint,
    gid bigint,
    host_home text,
    erased boolean NOT NULL,
    suspended boolean NOT NULL
);
CREATE TABLE accounts.request (
    id integer NOT NULL,
    tag text NOT NULL,
    name text NOT NULL,
    course_id integer,
    definition json NOT NULL,
    state text NOT NULL,
    requester text NOT NULL,
    reason text,
    created_at timestamp with time zone NOT NULL,
    decided_at timestamp with time zone,
    decided_by text,
    decision_reason text
);
ALTER TABLE accounts.request ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME accounts.request_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE accounts.site (
    id integer NOT NULL,
    version bigint NOT NULL,
    document json NOT NULL,
    login_gid integer NOT NULL,
    CONSTRAINT site_id_check CHECK ((id = 1))
);
CREATE TABLE accounts.team (
    id integer NOT NULL,
    version bigint NOT NULL,
    course_id integer NOT NULL,
    name text NOT NULL,
    gid integer NOT NULL
);
CREATE TABLE accounts.team_record (
    team_id integer NOT NULL,
    course_id integer NOT NULL,
    label text,
    is_automatic boolean NOT NULL,
    size integer NOT NULL,
    CONSTRAINT team_record_size_check CHECK ((size >= 0))
);
CREATE TABLE accounts.token (
    id text NOT NULL,
    hash text NOT NULL,
    role text NOT NULL,
    name text NOT NULL,
    login text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    is_personal boolean DEFAULT false NOT NULL,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone
);
CREATE TABLE scheduler.backlog (
    person_id integer NOT NULL,
    pool text NOT NULL,
    jobs integer NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE scheduler.booking (
    id integer NOT NULL,
    name text NOT NULL,
    pool text,
    nodes json,
    seating json,
    sessions json NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    created_by text NOT NULL
);
ALTER TABLE scheduler.booking ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME scheduler.booking_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE scheduler.budget (
    id integer NOT NULL,
    course_id integer NOT NULL,
    holder_kind text NOT NULL,
    holder_id integer NOT NULL,
    pot text NOT NULL,
    added_seconds bigint DEFAULT 0 NOT NULL,
    used_seconds bigint DEFAULT 0 NOT NULL,
    held_seconds bigint DEFAULT 0 NOT NULL,
    CONSTRAINT budget_held_seconds_check CHECK ((held_seconds >= 0)),
    CONSTRAINT budget_holder_kind_check CHECK ((holder_kind = ANY (ARRAY['team'::text, 'student'::text, 'ta'::text]))),
    CONSTRAINT budget_used_seconds_check CHECK ((used_seconds >= 0))
)
WITH (fillfactor='70');
ALTER TABLE scheduler.budget ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME scheduler.budget_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE scheduler.course (
    id integer NOT NULL,
    version bigint NOT NULL,
    tag text NOT NULL,
    settings json NOT NULL,
    bare_job_type text,
    ends_at timestamp with time zone,
    suspended boolean NOT NULL,
    gid integer NOT NULL,
    ta_gid integer NOT NULL
);
CREATE TABLE scheduler.daily_use (
    course_id integer NOT NULL,
    date text NOT NULL,
    job_type text NOT NULL,
    seconds bigint NOT NULL
);
CREATE TABLE scheduler.debt (
    course_id integer NOT NULL,
    holder_kind text NOT NULL,
    holder_id integer NOT NULL,
    job_type text NOT NULL,
    seconds bigint NOT NULL,
    CONSTRAINT debt_seconds_check CHECK ((seconds >= 0))
);
CREATE TABLE scheduler.formation (
    team_id integer NOT NULL,
    after_entry bigint NOT NULL,
    member_ids integer[] NOT NULL
);
CREATE SEQUENCE scheduler.job_revision
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE scheduler.job (
    id text NOT NULL,
    number bigint NOT NULL,
    task integer,
    revision bigint DEFAULT nextval('scheduler.job_revision'::regclass) NOT NULL,
    engine_id text,
    name text,
    person_id integer NOT NULL,
    member_id integer NOT NULL,
    course_id integer NOT NULL,
    team_id integer,
    budget_id integer NOT NULL,
    account text NOT NULL,
    job_type text NOT NULL,
    pool text NOT NULL,
    priority text NOT NULL,
    resources json NOT NULL,
    time_limit_seconds bigint NOT NULL,
    excepted_runtime_seconds bigint,
    grace_seconds bigint NOT NULL,
    held_seconds bigint NOT NULL,
    state text NOT NULL,
    reason text,
    exit_code integer,
    stop_request text,
    yields_to text,
    run_count integer NOT NULL,
    lost_count integer NOT NULL,
    run json,
    submitted_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    CONSTRAINT job_held_seconds_check CHECK ((held_seconds >= 0))
);
CREATE TABLE scheduler.lease (
    number bigint NOT NULL,
    seconds bigint NOT NULL,
    renewed_at timestamp with time zone NOT NULL
);
CREATE TABLE scheduler.ledger (
    id bigint NOT NULL,
    course_id integer NOT NULL,
    budget_id integer NOT NULL,
    kind text NOT NULL,
    seconds bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    job_type text,
    job_id text,
    run_number integer,
    member_id integer,
    sharers integer[],
    span json,
    note_id integer,
    CONSTRAINT ledger_check CHECK (((seconds > 0) OR (kind = ANY (ARRAY['top_up'::text, 'carried'::text])))),
    CONSTRAINT ledger_kind_check CHECK ((kind = ANY (ARRAY['charge'::text, 'top_up'::text, 'refund'::text, 'carried'::text])))
);
ALTER TABLE scheduler.ledger ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME scheduler.ledger_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE scheduler.member (
    id integer NOT NULL,
    version bigint NOT NULL,
    course_id integer NOT NULL,
    person_id integer NOT NULL,
    role text NOT NULL,
    team_id integer,
    extended_to timestamp with time zone,
    left_at timestamp with time zone,
    CONSTRAINT member_role_check CHECK ((role = ANY (ARRAY['student'::text, 'ta'::text])))
);
CREATE TABLE scheduler.migration (
    name text NOT NULL,
    applied_at timestamp with time zone NOT NULL
);
CREATE TABLE scheduler.note (
    id integer NOT NULL,
    course_id integer,
    actor text NOT NULL,
    subject_person_id integer,
    reason text,
    reserve_seconds bigint NOT NULL
);
ALTER TABLE scheduler.note ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME scheduler.note_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE scheduler.outage (
    node text NOT NULL,
    kind text NOT NULL,
    reason text
);
CREATE TABLE scheduler.outbox (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    destination text NOT NULL,
    topic text NOT NULL,
    subject text,
    payload json NOT NULL,
    request_id text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    relayed_at timestamp with time zone,
    failed_at timestamp with time zone,
    error text
);
CREATE TABLE scheduler.person (
    id integer NOT NULL,
    version bigint NOT NULL,
    login text NOT NULL,
    uid bigint,
    gid bigint,
    host_home text,
    erased boolean NOT NULL,
    suspended boolean NOT NULL
);
CREATE TABLE scheduler.quota_standing (
    person_id integer NOT NULL,
    version bigint NOT NULL,
    over json
);
CREATE TABLE scheduler.receipt (
    key text NOT NULL,
    fingerprint text NOT NULL,
    outcome json NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE scheduler.run (
    job_id text NOT NULL,
    number integer NOT NULL,
    member_id integer NOT NULL,
    node text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    outcome text,
    charged_seconds bigint,
    cpu_seconds double precision,
    peak_memory_bytes bigint
);
CREATE TABLE scheduler.site (
    id integer NOT NULL,
    version bigint NOT NULL,
    document json NOT NULL,
    login_gid integer NOT NULL,
    CONSTRAINT site_id_check CHECK ((id = 1))
);
CREATE TABLE scheduler.slurm_cursor (
    id boolean NOT NULL,
    searched_to timestamp with time zone NOT NULL,
    CONSTRAINT slurm_cursor_id_check CHECK (id)
);
CREATE TABLE scheduler.slurm_link (
    job_id text NOT NULL,
    slurm_id text NOT NULL,
    is_open boolean NOT NULL,
    settled_ms bigint NOT NULL,
    running_ms bigint,
    shape json NOT NULL,
    is_overdue boolean NOT NULL,
    output_path text
);
CREATE TABLE scheduler.slurm_tenancy (
    id boolean NOT NULL,
    CONSTRAINT slurm_tenancy_id_check CHECK (id)
);
CREATE TABLE scheduler.submission (
    number bigint NOT NULL,
    command json,
    script text,
    workdir text,
    env json,
    wants_port boolean NOT NULL,
    request_id text NOT NULL
);
CREATE TABLE scheduler.team (
    id integer NOT NULL,
    version bigint NOT NULL,
    course_id integer NOT NULL,
    name text NOT NULL,
    gid integer NOT NULL
);
CREATE TABLE storage.clock_reading (
    boot_id text NOT NULL,
    at timestamp with time zone NOT NULL,
    uptime_seconds double precision NOT NULL
);
CREATE TABLE storage.course (
    id integer NOT NULL,
    version bigint NOT NULL,
    tag text NOT NULL,
    settings json NOT NULL,
    bare_job_type text,
    ends_at timestamp with time zone,
    suspended boolean NOT NULL,
    gid integer NOT NULL,
    ta_gid integer NOT NULL
);
CREATE TABLE storage.directory (
    id bigint NOT NULL,
    area text NOT NULL,
    person_id integer,
    course_id integer,
    team_id integer,
    root text NOT NULL,
    path text NOT NULL,
    state text NOT NULL,
    custody text NOT NULL,
    move json,
    links text[] NOT NULL,
    needs_acl boolean NOT NULL,
    quota_bytes bigint,
    quota_driver text,
    limit_bytes bigint,
    enforced boolean NOT NULL,
    ends_at timestamp with time zone,
    is_explained boolean NOT NULL,
    set_aside_at timestamp with time zone,
    is_confirmed boolean NOT NULL,
    hold text,
    problem text,
    CONSTRAINT directory_custody_check CHECK ((custody = ANY (ARRAY['none'::text, 'quota'::text, 'full'::text]))),
    CONSTRAINT directory_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'live'::text, 'set_aside'::text])))
);
CREATE TABLE storage.dirty (
    id bigint NOT NULL,
    directory_id bigint NOT NULL
);
ALTER TABLE storage.dirty ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME storage.dirty_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE storage.forecast (
    directory_id bigint NOT NULL,
    sweep_at timestamp with time zone NOT NULL,
    measured_at timestamp with time zone NOT NULL,
    cost_ms integer NOT NULL,
    loss json NOT NULL
);
CREATE TABLE storage.member (
    id integer NOT NULL,
    version bigint NOT NULL,
    course_id integer NOT NULL,
    person_id integer NOT NULL,
    role text NOT NULL,
    team_id integer,
    extended_to timestamp with time zone,
    left_at timestamp with time zone,
    CONSTRAINT member_role_check CHECK ((role = ANY (ARRAY['student'::text, 'ta'::text])))
);
CREATE TABLE storage.migration (
    name text NOT NULL,
    applied_at timestamp with time zone NOT NULL
);
CREATE TABLE storage.outbox (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    destination text NOT NULL,
    topic text NOT NULL,
    subject text,
    payload json NOT NULL,
    request_id text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    relayed_at timestamp with time zone,
    failed_at timestamp with time zone,
    error text
);
CREATE TABLE storage.person (
    id integer NOT NULL,
    version bigint NOT NULL,
    login text NOT NULL,
    uid bigint,
    gid bigint,
    host_home text,
    erased boolean NOT NULL,
    suspended boolean NOT NULL
);
CREATE TABLE storage.quota_exception (
    directory_id bigint NOT NULL,
    quota_bytes bigint NOT NULL,
    ends_at timestamp with time zone
);
CREATE TABLE storage.schedule (
    id integer NOT NULL,
    pattern text NOT NULL,
    timezone text NOT NULL,
    due_at timestamp with time zone NOT NULL,
    CONSTRAINT schedule_id_check CHECK ((id = 1))
);
CREATE TABLE storage.site (
    id integer NOT NULL,
    version bigint NOT NULL,
    document json NOT NULL,
    login_gid integer NOT NULL,
    CONSTRAINT site_id_check CHECK ((id = 1))
);
CREATE TABLE storage.standing (
    person_id integer NOT NULL,
    over json NOT NULL
);
CREATE SEQUENCE storage.standing_version
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE storage.sweep (
    id bigint NOT NULL,
    state text NOT NULL,
    dry_run boolean NOT NULL,
    nightly boolean NOT NULL,
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    users integer NOT NULL,
    users_done integer DEFAULT 0 NOT NULL,
    users_with_problems integer DEFAULT 0 NOT NULL,
    deleted_files bigint DEFAULT 0 NOT NULL,
    freed_bytes bigint DEFAULT 0 NOT NULL,
    error text,
    CONSTRAINT sweep_state_check CHECK ((state = ANY (ARRAY['running'::text, 'done'::text, 'failed'::text])))
);
ALTER TABLE storage.sweep ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME storage.sweep_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE storage.sweep_record (
    sweep_id bigint NOT NULL,
    person_id integer NOT NULL,
    is_done boolean NOT NULL,
    used_bytes bigint NOT NULL,
    max_age_seconds bigint,
    changed_before timestamp with time zone,
    deleted_files bigint NOT NULL,
    freed_bytes bigint NOT NULL,
    paths json NOT NULL,
    paths_complete boolean NOT NULL,
    problem text
);
CREATE TABLE storage.team (
    id integer NOT NULL,
    version bigint NOT NULL,
    course_id integer NOT NULL,
    name text NOT NULL,
    gid integer NOT NULL
);
CREATE TABLE storage.usage (
    directory_id bigint NOT NULL,
    used_bytes bigint NOT NULL,
    measured_at timestamp with time zone NOT NULL,
    cost_ms integer
);
CREATE TABLE storage.volume (
    root text NOT NULL,
    area text NOT NULL,
    mount_point text NOT NULL,
    marker text
);
CREATE TABLE storage.watch (
    person_id integer NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    files json NOT NULL,
    is_suspected boolean NOT NULL
);
INSERT INTO accounts.audit OVERRIDING SYSTEM VALUE VALUES ('1962a3e3-97cb-48a9-822f-b43621276a0c', 1, '2027-01-07 22:01:19.47+00', 'bursar', 'site.apply', 'small', NULL, NULL, '{"changes":[{"path":"name","from":null,"to":"small"},{"path":"timezone","from":null,"to":"Europe/Zurich"},{"path":"mailDomains","from":null,"to":["student.example.edu","example.edu"]},{"path":"terms","from":null,"to":{}},{"path":"pools","from":null,"to":{"gpu":{"nodes":[{"name":"gpu","cpus":4,"memory":"8GB","gpus":1,"gpuModel":"rtx5060ti"}],"perUser":{"running":1,"submitted":3}},"cpu":{"nodes":[{"name":"cpu","cpus":2,"memory":"8GB"}],"overcommit":6}}},{"path":"jobTypes","from":null,"to":{"jupyter":{"pool":"gpu","priority":"interactive","maxRuntime":"60m","perJob":{"gpus":1,"cpus":1,"memory":"512MB"}},"jobs":{"pool":"gpu","priority":"batch","maxRuntime":"7d","grace":"2s","perJob":{"gpus":1,"cpus":1,"memory":"512MB"},"defaults":{"timeLimit":"60m"}},"cpu":{"pool":"cpu","priority":"batch","maxRuntime":"120m","grace":"1s","defaults":{"memory":"256MB"}}}},{"path":"storage","from":null,"to":{"scratch":{"retention":[{"maxAge":"7d"}]}}}],"movedEnds":[]}');
INSERT INTO accounts.audit OVERRIDING SYSTEM VALUE VALUES ('ffa30098-88b1-4615-8aa5-8da60f480443', 2, '2027-01-07 22:01:19.938+00', 'bursar', 'token.issue', 'cfceb734-dfc7-45b9-866e-52c394d74ac6', NULL, 'The sign-in link of bursar up.', '{"role":"admin","name":"sign-in link","user":null,"expiresAt":"2027-01-07T22:16:19.935Z"}');
INSERT INTO accounts.audit OVERRIDING SYSTEM VALUE VALUES ('0c68852e-0ca6-4d8f-acc7-36be04d7df40', 3, '2027-01-07 22:01:20.082+00', 'admin', 'course.create', 'aml', 1, NULL, '{"changes":[{"path":"tag","from":null,"to":"aml"},{"path":"name","from":null,"to":"Grüße & <Co>"},{"path":"ends","from":null,"to":"never"},{"path":"budget","from":null,"to":"100h"},{"path":"jobTypes","from":null,"to":{"jupyter":{},"jobs":{}}},{"path":"reserve","from":null,"to":"10h"},{"path":"workspace","from":null,"to":{"each":"1GB"}},{"path":"teams","from":null,"to":{}}],"added":["anna","ben","cleo","hta"],"placed":[{"login":"anna","team":"owls"},{"login":"ben","team":"owls"},{"login":"cleo","team":"foxes"}],"newRoles":[{"login":"hta","role":"ta"}]}');
INSERT INTO accounts.audit OVERRIDING SYSTEM VALUE VALUES ('02610c39-3f0e-4825-8c50-4893ec1f249b', 4, '2027-01-07 22:01:20.182+00', 'admin', 'token.issue', '308d9d6d-5e80-4ed3-bcfb-a5341eee5541', NULL, NULL, '{"role":"user","name":"hta","user":"hta","expiresAt":null}');
INSERT INTO accounts.audit OVERRIDING SYSTEM VALUE VALUES ('4299ed75-5fcb-4786-9b44-25384d1b32bf', 5, '2027-01-07 22:01:20.218+00', 'hta', 'budget.top_up', 'owls', 1, 'A bad node', '{"holders":1,"secondsEach":7200,"totalSeconds":7200,"reserveRemainingSeconds":28800}');
INSERT INTO accounts.audit OVERRIDING SYSTEM VALUE VALUES ('f491e624-8428-4dd1-a581-070ccabdee49', 7, '2027-01-07 22:01:20.273+00', 'hta', 'request.send', 'thesis', NULL, NULL, '{"request":1}');
INSERT INTO accounts.audit OVERRIDING SYSTEM VALUE VALUES ('10e4a743-277c-4573-90d4-dec77f060f17', 8, '2027-01-07 22:01:20.488+00', 'admin', 'budget.refund', '2', 1, 'Not her fault', '{"runs":1,"refundedSeconds":1}');
INSERT INTO accounts.audit OVERRIDING SYSTEM VALUE VALUES ('63790817-6b9a-4e59-827e-8f359d95f6f5', 9, '2027-01-07 22:01:20.506+00', 'admin', 'reservation.create', 'Exam', 1, NULL, '{"id":1,"name":"Exam","account":"aml_jupyter","seats":1,"starts":"2999-01-01 10:00","duration":"2h"}');
INSERT INTO accounts.audit OVERRIDING SYSTEM VALUE VALUES ('baa08f05-a98f-4d6c-9779-608a61bfd704', 10, '2027-01-07 22:01:20.521+00', 'admin', 'node.drain', 'gpu', NULL, 'Fan', '{}');
INSERT INTO accounts.audit OVERRIDING SYSTEM VALUE VALUES ('2970a2a9-6474-4a19-9a2c-0b00525c661a', 11, '2027-01-07 22:01:20.559+00', 'admin', 'member.remove', 'aml', 1, NULL, '{"removed":["ben"]}');
INSERT INTO accounts.audit OVERRIDING SYSTEM VALUE VALUES ('3a8a78cd-5156-4e10-a72f-8660d8674746', 12, '2027-01-07 22:01:20.626+00', 'admin', 'sweep.start', '1', NULL, NULL, '{}');
INSERT INTO accounts.counter VALUES ('course', 1);
INSERT INTO accounts.counter VALUES ('person', 4);
INSERT INTO accounts.counter VALUES ('team', 2);
INSERT INTO accounts.counter VALUES ('member', 4);
INSERT INTO accounts.counter VALUES ('unixId', 2000008);
INSERT INTO accounts.counter VALUES ('version', 3);
INSERT INTO accounts.course VALUES (1, 2, 'aml', '{"tag":"aml","name":"Grüße & <Co>","ends":"never","budget":"100h","jobTypes":{"jupyter":{},"jobs":{}},"reserve":"10h","workspace":{"each":"1GB"},"teams":{}}', NULL, NULL, false, 2000001, 2000002);
INSERT INTO accounts.course_record VALUES (1, '633e9dd41375187b09db864b7dae838daadf63cd637c63edd6cade3fd9b80d52', 3, 2, 1, 2, 0, NULL, 0);
INSERT INTO accounts.member VALUES (1, 2, 1, 1, 'student', 1, NULL, NULL);
INSERT INTO accounts.member VALUES (3, 2, 1, 3, 'student', 2, NULL, NULL);
INSERT INTO accounts.member VALUES (4, 2, 1, 4, 'ta', NULL, NULL, NULL);
INSERT INTO accounts.member VALUES (2, 3, 1, 2, 'student', 1, NULL, '2027-01-07 22:01:20.551+00');
INSERT INTO accounts.member_record VALUES (1, false, false);
INSERT INTO accounts.member_record VALUES (3, false, false);
INSERT INTO accounts.member_record VALUES (4, false, false);
INSERT INTO accounts.member_record VALUES (2, false, false);
INSERT INTO accounts.migration VALUES ('outbox', '2027-01-07 22:01:19.025411+00');
INSERT INTO accounts.migration VALUES ('state', '2027-01-07 22:01:19.025411+00');
INSERT INTO accounts.migration VALUES ('courses', '2027-01-07 22:01:19.025411+00');
INSERT INTO accounts.migration VALUES ('tokens', '2027-01-07 22:01:19.025411+00');
INSERT INTO accounts.migration VALUES ('audit', '2027-01-07 22:01:19.025411+00');
INSERT INTO accounts.migration VALUES ('mail', '2027-01-07 22:01:19.025411+00');
INSERT INTO accounts.migration VALUES ('addressSources', '2027-01-07 22:01:19.025411+00');
INSERT INTO accounts.migration VALUES ('taNewcomers', '2027-01-07 22:01:19.025411+00');
INSERT INTO accounts.person VALUES (1, 2, 'anna', 2000003, 2000003, NULL, false, false);
INSERT INTO accounts.person VALUES (2, 2, 'ben', 2000004, 2000004, NULL, false, false);
INSERT INTO accounts.person VALUES (3, 2, 'cleo', 2000005, 2000005, NULL, false, false);
INSERT INTO accounts.person VALUES (4, 2, 'hta', 2000006, 2000006, NULL, false, false);
INSERT INTO accounts.request OVERRIDING SYSTEM VALUE VALUES (1, 'thesis', 'Course thesis', NULL, '{"tag":"thesis","name":"Course thesis","ends":"never","budget":"100h","jobTypes":{"jupyter":{},"jobs":{}},"kind":"project","tas":["hta"]}', 'pending', 'hta', NULL, '2027-01-07 22:01:20.272+00', NULL, NULL, NULL);
INSERT INTO accounts.site VALUES (1, 1, '{"name":"small","timezone":"Europe/Zurich","mailDomains":["student.example.edu","example.edu"],"terms":{},"pools":{"gpu":{"nodes":[{"name":"gpu","cpus":4,"memory":"8GB","gpus":1,"gpuModel":"rtx5060ti"}],"perUser":{"running":1,"submitted":3}},"cpu":{"nodes":[{"name":"cpu","cpus":2,"memory":"8GB"}],"overcommit":6}},"jobTypes":{"jupyter":{"pool":"gpu","priority":"interactive","maxRuntime":"60m","perJob":{"gpus":1,"cpus":1,"memory":"512MB"}},"jobs":{"pool":"gpu","priority":"batch","maxRuntime":"7d","grace":"2s","perJob":{"gpus":1,"cpus":1,"memory":"512MB"},"defaults":{"timeLimit":"60m"}},"cpu":{"pool":"cpu","priority":"batch","maxRuntime":"120m","grace":"1s","defaults":{"memory":"256MB"}}},"storage":{"scratch":{"retention":[{"maxAge":"7d"}]}}}', 2000000);
INSERT INTO accounts.team VALUES (1, 2, 1, 'owls', 2000007);
INSERT INTO accounts.team VALUES (2, 2, 1, 'foxes', 2000008);
INSERT INTO accounts.team_record VALUES (2, 1, NULL, false, 1);
INSERT INTO accounts.team_record VALUES (1, 1, NULL, false, 1);
INSERT INTO accounts.token VALUES ('admin', '5fb066e80f1832c227ffe00dc13f2b9682f45c382db84d0c5ab85bf4b1679a15', 'admin', 'admin', NULL, '2027-01-07 22:01:19.192868+00', false, NULL, NULL);
INSERT INTO accounts.token VALUES ('cfceb734-dfc7-45b9-866e-52c394d74ac6', 'f38c188500a2a4da12e0750f3f2f337d830e49e3a3857aaabcbc37a69b994283', 'admin', 'sign-in link', NULL, '2027-01-07 22:01:19.935953+00', false, '2027-01-07 22:16:19.935+00', NULL);
INSERT INTO accounts.token VALUES ('308d9d6d-5e80-4ed3-bcfb-a5341eee5541', 'a634ce6547b571416462b84b45a052cc384b231b944e79fd68a73cac6759e24d', 'user', 'hta', 'hta', '2027-01-07 22:01:20.18183+00', false, NULL, NULL);
INSERT INTO scheduler.backlog VALUES (1, 'gpu', 0);
INSERT INTO scheduler.backlog VALUES (3, 'gpu', 1);
INSERT INTO scheduler.booking VALUES (1, 'Exam', 'gpu', NULL, '{"courseId":1,"jobType":"jupyter","seats":1,"placed":[{"node":"gpu","seats":1}],"seat":{"cpus":1,"memoryBytes":512000000,"gpus":1},"gpuModels":null,"maxRuntimeSeconds":null}', '[{"startsAtMs":32472176400000,"endsAtMs":32472183600000}]', '2999-01-01 11:00:00+00', 'admin');
INSERT INTO scheduler.budget OVERRIDING SYSTEM VALUE VALUES (1, 1, 'ta', 4, '', 0, 0, 0);
INSERT INTO scheduler.budget OVERRIDING SYSTEM VALUE VALUES (2, 1, 'team', 1, '', 7200, 1, 0);
INSERT INTO scheduler.budget OVERRIDING SYSTEM VALUE VALUES (3, 1, 'team', 2, '', 0, 0, 3600);
INSERT INTO scheduler.course VALUES (1, 2, 'aml', '{"tag":"aml","name":"Grüße & <Co>","ends":"never","budget":"100h","jobTypes":{"jupyter":{},"jobs":{}},"reserve":"10h","workspace":{"each":"1GB"},"teams":{}}', NULL, NULL, false, 2000001, 2000002);
INSERT INTO scheduler.daily_use VALUES (1, '2027-01-07', 'jobs', 1);
INSERT INTO scheduler.formation VALUES (1, 0, '{}');
INSERT INTO scheduler.formation VALUES (2, 0, '{}');
INSERT INTO scheduler.job VALUES ('1', 1, NULL, 3, NULL, NULL, 1, 1, 1, 1, 2, 'aml_jobs', 'jobs', 'gpu', 'batch', '{"gpus":1,"gpuModel":null,"cpus":1,"memoryBytes":512000000,"tmpBytes":null,"nodes":1}', 3600, NULL, 2, 0, 'completed', NULL, 0, NULL, NULL, 1, 0, NULL, '2027-01-07 22:01:20.296+00', '2027-01-07 22:01:20.346+00');
INSERT INTO scheduler.job VALUES ('2', 2, NULL, 6, NULL, NULL, 1, 1, 1, 1, 2, 'aml_jobs', 'jobs', 'gpu', 'batch', '{"gpus":1,"gpuModel":null,"cpus":1,"memoryBytes":512000000,"tmpBytes":null,"nodes":1}', 3600, NULL, 2, 0, 'failed', 'It exited with code 1.', 1, NULL, NULL, 1, 0, NULL, '2027-01-07 22:01:20.394+00', '2027-01-07 22:01:20.429+00');
INSERT INTO scheduler.job VALUES ('3', 3, NULL, 7, NULL, NULL, 3, 3, 1, 2, 3, 'aml_jobs', 'jobs', 'gpu', 'batch', '{"gpus":1,"gpuModel":null,"cpus":1,"memoryBytes":512000000,"tmpBytes":null,"nodes":1}', 3600, NULL, 2, 3600, 'waiting', NULL, NULL, NULL, NULL, 0, 0, NULL, '2027-01-07 22:01:20.539+00', NULL);
INSERT INTO scheduler.ledger OVERRIDING SYSTEM VALUE VALUES (1, 1, 2, 'top_up', 7200, '2027-01-07 22:01:20.213+00', NULL, NULL, NULL, NULL, NULL, NULL, 1);
INSERT INTO scheduler.ledger OVERRIDING SYSTEM VALUE VALUES (2, 1, 2, 'charge', 1, '2027-01-07 22:01:20.346+00', 'jobs', '1', 1, 1, '{1,2}', NULL, NULL);
INSERT INTO scheduler.ledger OVERRIDING SYSTEM VALUE VALUES (3, 1, 2, 'charge', 1, '2027-01-07 22:01:20.429+00', 'jobs', '2', 1, 1, '{1,2}', NULL, NULL);
INSERT INTO scheduler.ledger OVERRIDING SYSTEM VALUE VALUES (4, 1, 2, 'refund', 1, '2027-01-07 22:01:20.484+00', 'jobs', '2', 1, 1, '{1,2}', '[0,1]', 2);
INSERT INTO scheduler.member VALUES (1, 2, 1, 1, 'student', 1, NULL, NULL);
INSERT INTO scheduler.member VALUES (3, 2, 1, 3, 'student', 2, NULL, NULL);
INSERT INTO scheduler.member VALUES (4, 2, 1, 4, 'ta', NULL, NULL, NULL);
INSERT INTO scheduler.member VALUES (2, 3, 1, 2, 'student', 1, NULL, '2027-01-07 22:01:20.551+00');
INSERT INTO scheduler.migration VALUES ('outbox', '2027-01-07 22:01:18.897631+00');
INSERT INTO scheduler.migration VALUES ('state', '2027-01-07 22:01:18.897631+00');
INSERT INTO scheduler.migration VALUES ('ledger', '2027-01-07 22:01:18.897631+00');
INSERT INTO scheduler.migration VALUES ('debts', '2027-01-07 22:01:18.897631+00');
INSERT INTO scheduler.migration VALUES ('jobs', '2027-01-07 22:01:18.897631+00');
INSERT INTO scheduler.migration VALUES ('capacity', '2027-01-07 22:01:18.897631+00');
INSERT INTO scheduler.migration VALUES ('slurm', '2027-01-07 22:01:18.897631+00');
INSERT INTO scheduler.migration VALUES ('slurmTenancy', '2027-01-07 22:01:18.897631+00');
INSERT INTO scheduler.note OVERRIDING SYSTEM VALUE VALUES (1, 1, 'hta', NULL, 'A bad node', 7200);
INSERT INTO scheduler.note OVERRIDING SYSTEM VALUE VALUES (2, NULL, 'admin', 1, 'Not her fault', 0);
INSERT INTO scheduler.outage VALUES ('gpu', 'drained', 'Fan');
INSERT INTO scheduler.person VALUES (1, 2, 'anna', 2000003, 2000003, NULL, false, false);
INSERT INTO scheduler.person VALUES (2, 2, 'ben', 2000004, 2000004, NULL, false, false);
INSERT INTO scheduler.person VALUES (3, 2, 'cleo', 2000005, 2000005, NULL, false, false);
INSERT INTO scheduler.person VALUES (4, 2, 'hta', 2000006, 2000006, NULL, false, false);
INSERT INTO scheduler.run VALUES ('1', 1, 1, 'gpu', '2027-01-07 22:01:20.341+00', '2027-01-07 22:01:20.346+00', 'completed', 1, 0.004090657, 520192);
INSERT INTO scheduler.run VALUES ('2', 1, 1, 'gpu', '2027-01-07 22:01:20.423+00', '2027-01-07 22:01:20.429+00', 'failed', 1, 0.004098511, 532480);
INSERT INTO scheduler.site VALUES (1, 1, '{"name":"small","timezone":"Europe/Zurich","mailDomains":["student.example.edu","example.edu"],"terms":{},"pools":{"gpu":{"nodes":[{"name":"gpu","cpus":4,"memory":"8GB","gpus":1,"gpuModel":"rtx5060ti"}],"perUser":{"running":1,"submitted":3}},"cpu":{"nodes":[{"name":"cpu","cpus":2,"memory":"8GB"}],"overcommit":6}},"jobTypes":{"jupyter":{"pool":"gpu","priority":"interactive","maxRuntime":"60m","perJob":{"gpus":1,"cpus":1,"memory":"512MB"}},"jobs":{"pool":"gpu","priority":"batch","maxRuntime":"7d","grace":"2s","perJob":{"gpus":1,"cpus":1,"memory":"512MB"},"defaults":{"timeLimit":"60m"}},"cpu":{"pool":"cpu","priority":"batch","maxRuntime":"120m","grace":"1s","defaults":{"memory":"256MB"}}},"storage":{"scratch":{"retention":[{"maxAge":"7d"}]}}}', 2000000);
INSERT INTO scheduler.submission VALUES (1, '["true"]', NULL, NULL, NULL, false, 'ef6a967a-457b-48ac-a08d-7efe96a735c8');
INSERT INTO scheduler.submission VALUES (2, '["false"]', NULL, NULL, NULL, false, '8f019f16-6c6f-48dc-a458-3065a384ea1a');
INSERT INTO scheduler.submission VALUES (3, NULL, '#!/bin/sh
echo later', NULL, NULL, false, 'bd45bea9-f71a-469b-ae22-36f2a901c2f8');
INSERT INTO scheduler.team VALUES (1, 2, 1, 'owls', 2000007);
INSERT INTO scheduler.team VALUES (2, 2, 1, 'foxes', 2000008);
INSERT INTO storage.clock_reading VALUES ('4d593f21-f392-4ccc-afeb-653fc72d651a', '2027-01-07 22:01:20.859+00', 1156.39);
INSERT INTO storage.course VALUES (1, 2, 'aml', '{"tag":"aml","name":"Grüße & <Co>","ends":"never","budget":"100h","jobTypes":{"jupyter":{},"jobs":{}},"reserve":"10h","workspace":{"each":"1GB"},"teams":{}}', NULL, NULL, false, 2000001, 2000002);
INSERT INTO storage.directory VALUES (9, 'scratch', 1, NULL, NULL, '/BURSAR_DIR/storage/scratch', '/BURSAR_DIR/storage/scratch/anna', 'live', 'full', NULL, '{}', false, NULL, 'measured', NULL, false, NULL, true, NULL, false, NULL, NULL);
INSERT INTO storage.directory VALUES (25, 'scratch', 3, NULL, NULL, '/BURSAR_DIR/storage/scratch', '/BURSAR_DIR/storage/scratch/cleo', 'live', 'full', NULL, '{}', false, NULL, 'measured', NULL, false, NULL, true, NULL, false, NULL, NULL);
INSERT INTO storage.directory VALUES (33, 'scratch', 4, NULL, NULL, '/BURSAR_DIR/storage/scratch', '/BURSAR_DIR/storage/scratch/hta', 'live', 'full', NULL, '{}', false, NULL, 'measured', NULL, false, NULL, true, NULL, false, NULL, NULL);
INSERT INTO storage.directory VALUES (11, 'workspace', NULL, 1, 1, '/BURSAR_DIR/storage/workspaces', '/BURSAR_DIR/storage/workspaces/aml/owls', 'live', 'full', NULL, '{}', false, 1000000000, 'measured', 1000000000, false, NULL, true, NULL, false, NULL, NULL);
INSERT INTO storage.directory VALUES (19, 'workspace', NULL, 1, 2, '/BURSAR_DIR/storage/workspaces', '/BURSAR_DIR/storage/workspaces/aml/foxes', 'live', 'full', NULL, '{}', false, 1000000000, 'measured', 1000000000, false, NULL, true, NULL, false, NULL, NULL);
INSERT INTO storage.directory VALUES (8, 'home', 1, NULL, NULL, '/BURSAR_DIR/storage/home', '/BURSAR_DIR/storage/home/anna', 'live', 'full', NULL, '{}', false, NULL, 'measured', NULL, false, NULL, true, NULL, false, NULL, NULL);
INSERT INTO storage.directory VALUES (24, 'home', 3, NULL, NULL, '/BURSAR_DIR/storage/home', '/BURSAR_DIR/storage/home/cleo', 'live', 'full', NULL, '{}', false, NULL, 'measured', NULL, false, NULL, true, NULL, false, NULL, NULL);
INSERT INTO storage.directory VALUES (32, 'home', 4, NULL, NULL, '/BURSAR_DIR/storage/home', '/BURSAR_DIR/storage/home/hta', 'live', 'full', NULL, '{}', false, NULL, 'measured', NULL, false, NULL, true, NULL, false, NULL, NULL);
INSERT INTO storage.directory VALUES (10, 'course', NULL, 1, NULL, '/BURSAR_DIR/storage/courses', '/BURSAR_DIR/storage/courses/aml', 'live', 'full', NULL, '{}', false, NULL, 'measured', NULL, false, NULL, true, NULL, false, NULL, NULL);
INSERT INTO storage.directory VALUES (17, 'scratch', 2, NULL, NULL, '/BURSAR_DIR/storage/scratch', '/BURSAR_DIR/storage/scratch/.bursar/set-aside/17-ben-1799359280581', 'set_aside', 'full', NULL, '{}', false, NULL, 'measured', NULL, false, '2027-01-07 22:01:20.551+00', false, '2027-01-07 22:01:20.581+00', false, NULL, NULL);
INSERT INTO storage.directory VALUES (16, 'home', 2, NULL, NULL, '/BURSAR_DIR/storage/home', '/BURSAR_DIR/storage/home/.bursar/set-aside/16-ben-1799359280581', 'set_aside', 'full', NULL, '{}', false, NULL, 'measured', NULL, false, '2027-01-07 22:01:20.551+00', false, '2027-01-07 22:01:20.581+00', false, NULL, NULL);
INSERT INTO storage.forecast VALUES (9, '2027-01-08 22:00:00+00', '2027-01-07 22:01:20.915+00', 0, '{"changedBefore":"2027-01-01T22:00:00.000Z","usedBytes":0,"maxAgeSeconds":604800,"deletedFiles":0,"freedBytes":0,"paths":[],"pathsComplete":true}');
INSERT INTO storage.forecast VALUES (25, '2027-01-08 22:00:00+00', '2027-01-07 22:01:20.919+00', 1, '{"changedBefore":"2026-12-31T22:01:20.539Z","usedBytes":0,"maxAgeSeconds":604800,"deletedFiles":0,"freedBytes":0,"paths":[],"pathsComplete":true}');
INSERT INTO storage.forecast VALUES (33, '2027-01-08 22:00:00+00', '2027-01-07 22:01:20.92+00', 0, '{"changedBefore":"2027-01-01T22:00:00.000Z","usedBytes":0,"maxAgeSeconds":604800,"deletedFiles":0,"freedBytes":0,"paths":[],"pathsComplete":true}');
INSERT INTO storage.member VALUES (1, 2, 1, 1, 'student', 1, NULL, NULL);
INSERT INTO storage.member VALUES (3, 2, 1, 3, 'student', 2, NULL, NULL);
INSERT INTO storage.member VALUES (4, 2, 1, 4, 'ta', NULL, NULL, NULL);
INSERT INTO storage.member VALUES (2, 3, 1, 2, 'student', 1, NULL, '2027-01-07 22:01:20.551+00');
INSERT INTO storage.migration VALUES ('outbox', '2027-01-07 22:01:18.840782+00');
INSERT INTO storage.migration VALUES ('state', '2027-01-07 22:01:18.840782+00');
INSERT INTO storage.migration VALUES ('directories', '2027-01-07 22:01:18.840782+00');
INSERT INTO storage.migration VALUES ('usage', '2027-01-07 22:01:18.840782+00');
INSERT INTO storage.migration VALUES ('sweeps', '2027-01-07 22:01:18.840782+00');
INSERT INTO storage.migration VALUES ('holds', '2027-01-07 22:01:18.840782+00');
INSERT INTO storage.person VALUES (1, 2, 'anna', 2000003, 2000003, NULL, false, false);
INSERT INTO storage.person VALUES (2, 2, 'ben', 2000004, 2000004, NULL, false, false);
INSERT INTO storage.person VALUES (3, 2, 'cleo', 2000005, 2000005, NULL, false, false);
INSERT INTO storage.person VALUES (4, 2, 'hta', 2000006, 2000006, NULL, false, false);
INSERT INTO storage.schedule VALUES (1, '0 23 * * *', 'Europe/Zurich', '2027-01-08 22:00:00+00');
INSERT INTO storage.site VALUES (1, 1, '{"name":"small","timezone":"Europe/Zurich","mailDomains":["student.example.edu","example.edu"],"terms":{},"pools":{"gpu":{"nodes":[{"name":"gpu","cpus":4,"memory":"8GB","gpus":1,"gpuModel":"rtx5060ti"}],"perUser":{"running":1,"submitted":3}},"cpu":{"nodes":[{"name":"cpu","cpus":2,"memory":"8GB"}],"overcommit":6}},"jobTypes":{"jupyter":{"pool":"gpu","priority":"interactive","maxRuntime":"60m","perJob":{"gpus":1,"cpus":1,"memory":"512MB"}},"jobs":{"pool":"gpu","priority":"batch","maxRuntime":"7d","grace":"2s","perJob":{"gpus":1,"cpus":1,"memory":"512MB"},"defaults":{"timeLimit":"60m"}},"cpu":{"pool":"cpu","priority":"batch","maxRuntime":"120m","grace":"1s","defaults":{"memory":"256MB"}}},"storage":{"scratch":{"retention":[{"maxAge":"7d"}]}}}', 2000000);
INSERT INTO storage.sweep OVERRIDING SYSTEM VALUE VALUES (1, 'done', false, false, '2027-01-07 22:01:20.624+00', '2027-01-07 22:01:20.822+00', 3, 3, 0, 0, 0, NULL);
INSERT INTO storage.sweep_record VALUES (1, 1, true, 0, 604800, '2026-12-31 22:01:20.624+00', 0, 0, '[]', true, NULL);
INSERT INTO storage.sweep_record VALUES (1, 4, true, 0, 604800, '2026-12-31 22:01:20.624+00', 0, 0, '[]', true, NULL);
INSERT INTO storage.sweep_record VALUES (1, 3, true, 0, 604800, '2026-12-31 22:01:20.539+00', 0, 0, '[]', true, NULL);
INSERT INTO storage.team VALUES (1, 2, 1, 'owls', 2000007);
INSERT INTO storage.team VALUES (2, 2, 1, 'foxes', 2000008);
INSERT INTO storage.usage VALUES (17, 0, '2027-01-07 22:01:20.112+00', NULL);
INSERT INTO storage.usage VALUES (16, 0, '2027-01-07 22:01:20.112+00', NULL);
INSERT INTO storage.usage VALUES (8, 0, '2027-01-07 22:01:20.835+00', 2);
INSERT INTO storage.usage VALUES (9, 0, '2027-01-07 22:01:20.915+00', 0);
INSERT INTO storage.usage VALUES (10, 0, '2027-01-07 22:01:20.917+00', 0);
INSERT INTO storage.usage VALUES (11, 0, '2027-01-07 22:01:20.917+00', 0);
INSERT INTO storage.usage VALUES (19, 0, '2027-01-07 22:01:20.918+00', 0);
INSERT INTO storage.usage VALUES (24, 0, '2027-01-07 22:01:20.918+00', 0);
INSERT INTO storage.usage VALUES (25, 0, '2027-01-07 22:01:20.919+00', 1);
INSERT INTO storage.usage VALUES (32, 0, '2027-01-07 22:01:20.92+00', 0);
INSERT INTO storage.usage VALUES (33, 0, '2027-01-07 22:01:20.92+00', 0);
INSERT INTO storage.volume VALUES ('/BURSAR_DIR/storage/workspaces', 'workspace', '/', 'workspace 574c1fb3-db4b-4ae8-80de-a65e556f35ba');
INSERT INTO storage.volume VALUES ('/BURSAR_DIR/storage/scratch', 'scratch', '/', 'scratch e873ae5e-efda-45cc-9a31-b9190a57eee5');
INSERT INTO storage.volume VALUES ('/BURSAR_DIR/storage/home', 'home', '/', 'home 89e17ac8-2800-4493-b063-2c1e6223475f');
INSERT INTO storage.volume VALUES ('/BURSAR_DIR/storage/courses', 'course', '/', 'course dd24c9ed-696d-4067-a95d-bdc3021a1d9e');
SELECT pg_catalog.setval('accounts.address_id_seq', 1, false);
SELECT pg_catalog.setval('accounts.audit_position_seq', 12, true);
SELECT pg_catalog.setval('accounts.request_id_seq', 1, true);
SELECT pg_catalog.setval('scheduler.booking_id_seq', 1, true);
SELECT pg_catalog.setval('scheduler.budget_id_seq', 4, true);
SELECT pg_catalog.setval('scheduler.job_revision', 7, true);
SELECT pg_catalog.setval('scheduler.ledger_id_seq', 4, true);
SELECT pg_catalog.setval('scheduler.note_id_seq', 2, true);
SELECT pg_catalog.setval('storage.dirty_id_seq', 18, true);
SELECT pg_catalog.setval('storage.standing_version', 1, false);
SELECT pg_catalog.setval('storage.sweep_id_seq', 1, true);
ALTER TABLE ONLY accounts.address
    ADD CONSTRAINT address_pkey PRIMARY KEY (id);
ALTER TABLE ONLY accounts.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY accounts.counter
    ADD CONSTRAINT counter_pkey PRIMARY KEY (name);
ALTER TABLE ONLY accounts.course
    ADD CONSTRAINT course_pkey PRIMARY KEY (id);
ALTER TABLE ONLY accounts.course_record
    ADD CONSTRAINT course_record_pkey PRIMARY KEY (course_id);
ALTER TABLE ONLY accounts.mail
    ADD CONSTRAINT mail_pkey PRIMARY KEY (key);
ALTER TABLE ONLY accounts.member
    ADD CONSTRAINT member_course_id_person_id_key UNIQUE (course_id, person_id);
ALTER TABLE ONLY accounts.member
    ADD CONSTRAINT member_pkey PRIMARY KEY (id);
ALTER TABLE ONLY accounts.member_record
    ADD CONSTRAINT member_record_pkey PRIMARY KEY (member_id);
ALTER TABLE ONLY accounts.migration
    ADD CONSTRAINT migration_pkey PRIMARY KEY (name);
ALTER TABLE ONLY accounts.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY accounts.person
    ADD CONSTRAINT person_pkey PRIMARY KEY (id);
ALTER TABLE ONLY accounts.request
    ADD CONSTRAINT request_pkey PRIMARY KEY (id);
ALTER TABLE ONLY accounts.site
    ADD CONSTRAINT site_pkey PRIMARY KEY (id);
ALTER TABLE ONLY accounts.team
    ADD CONSTRAINT team_pkey PRIMARY KEY (id);
ALTER TABLE ONLY accounts.team_record
    ADD CONSTRAINT team_record_pkey PRIMARY KEY (team_id);
ALTER TABLE ONLY accounts.token
    ADD CONSTRAINT token_hash_key UNIQUE (hash);
ALTER TABLE ONLY accounts.token
    ADD CONSTRAINT token_pkey PRIMARY KEY (id);
ALTER TABLE ONLY scheduler.backlog
    ADD CONSTRAINT backlog_pkey PRIMARY KEY (person_id, pool);
ALTER TABLE ONLY scheduler.booking
    ADD CONSTRAINT booking_pkey PRIMARY KEY (id);
ALTER TABLE ONLY scheduler.budget
    ADD CONSTRAINT budget_holder_id_holder_kind_pot_key UNIQUE (holder_id, holder_kind, pot);
ALTER TABLE ONLY scheduler.budget
    ADD CONSTRAINT budget_pkey PRIMARY KEY (id);
ALTER TABLE ONLY scheduler.course
    ADD CONSTRAINT course_pkey PRIMARY KEY (id);
ALTER TABLE ONLY scheduler.daily_use
    ADD CONSTRAINT daily_use_pkey PRIMARY KEY (course_id, date, job_type);
ALTER TABLE ONLY scheduler.debt
    ADD CONSTRAINT debt_pkey PRIMARY KEY (holder_id, holder_kind, job_type);
ALTER TABLE ONLY scheduler.formation
    ADD CONSTRAINT formation_pkey PRIMARY KEY (team_id);
ALTER TABLE ONLY scheduler.job
    ADD CONSTRAINT job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY scheduler.lease
    ADD CONSTRAINT lease_pkey PRIMARY KEY (number);
ALTER TABLE ONLY scheduler.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (id);
ALTER TABLE ONLY scheduler.member
    ADD CONSTRAINT member_course_id_person_id_key UNIQUE (course_id, person_id);
ALTER TABLE ONLY scheduler.member
    ADD CONSTRAINT member_pkey PRIMARY KEY (id);
ALTER TABLE ONLY scheduler.migration
    ADD CONSTRAINT migration_pkey PRIMARY KEY (name);
ALTER TABLE ONLY scheduler.note
    ADD CONSTRAINT note_pkey PRIMARY KEY (id);
ALTER TABLE ONLY scheduler.outage
    ADD CONSTRAINT outage_pkey PRIMARY KEY (node);
ALTER TABLE ONLY scheduler.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY scheduler.person
    ADD CONSTRAINT person_pkey PRIMARY KEY (id);
ALTER TABLE ONLY scheduler.quota_standing
    ADD CONSTRAINT quota_standing_pkey PRIMARY KEY (person_id);
ALTER TABLE ONLY scheduler.receipt
    ADD CONSTRAINT receipt_pkey PRIMARY KEY (key);
ALTER TABLE ONLY scheduler.run
    ADD CONSTRAINT run_pkey PRIMARY KEY (job_id, number);
ALTER TABLE ONLY scheduler.site
    ADD CONSTRAINT site_pkey PRIMARY KEY (id);
ALTER TABLE ONLY scheduler.slurm_cursor
    ADD CONSTRAINT slurm_cursor_pkey PRIMARY KEY (id);
ALTER TABLE ONLY scheduler.slurm_link
    ADD CONSTRAINT slurm_link_pkey PRIMARY KEY (job_id);
ALTER TABLE ONLY scheduler.slurm_tenancy
    ADD CONSTRAINT slurm_tenancy_pkey PRIMARY KEY (id);
ALTER TABLE ONLY scheduler.submission
    ADD CONSTRAINT submission_pkey PRIMARY KEY (number);
ALTER TABLE ONLY scheduler.team
    ADD CONSTRAINT team_pkey PRIMARY KEY (id);
ALTER TABLE ONLY storage.clock_reading
    ADD CONSTRAINT clock_reading_pkey PRIMARY KEY (boot_id);
ALTER TABLE ONLY storage.course
    ADD CONSTRAINT course_pkey PRIMARY KEY (id);
ALTER TABLE ONLY storage.directory
    ADD CONSTRAINT directory_pkey PRIMARY KEY (id);
ALTER TABLE ONLY storage.dirty
    ADD CONSTRAINT dirty_pkey PRIMARY KEY (id);
ALTER TABLE ONLY storage.forecast
    ADD CONSTRAINT forecast_pkey PRIMARY KEY (directory_id);
ALTER TABLE ONLY storage.member
    ADD CONSTRAINT member_course_id_person_id_key UNIQUE (course_id, person_id);
ALTER TABLE ONLY storage.member
    ADD CONSTRAINT member_pkey PRIMARY KEY (id);
ALTER TABLE ONLY storage.migration
    ADD CONSTRAINT migration_pkey PRIMARY KEY (name);
ALTER TABLE ONLY storage.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY storage.person
    ADD CONSTRAINT person_pkey PRIMARY KEY (id);
ALTER TABLE ONLY storage.quota_exception
    ADD CONSTRAINT quota_exception_pkey PRIMARY KEY (directory_id);
ALTER TABLE ONLY storage.schedule
    ADD CONSTRAINT schedule_pkey PRIMARY KEY (id);
ALTER TABLE ONLY storage.site
    ADD CONSTRAINT site_pkey PRIMARY KEY (id);
ALTER TABLE ONLY storage.standing
    ADD CONSTRAINT standing_pkey PRIMARY KEY (person_id);
ALTER TABLE ONLY storage.sweep
    ADD CONSTRAINT sweep_pkey PRIMARY KEY (id);
ALTER TABLE ONLY storage.sweep_record
    ADD CONSTRAINT sweep_record_pkey PRIMARY KEY (sweep_id, person_id);
ALTER TABLE ONLY storage.team
    ADD CONSTRAINT team_pkey PRIMARY KEY (id);
ALTER TABLE ONLY storage.usage
    ADD CONSTRAINT usage_pkey PRIMARY KEY (directory_id);
ALTER TABLE ONLY storage.volume
    ADD CONSTRAINT volume_pkey PRIMARY KEY (root);
ALTER TABLE ONLY storage.watch
    ADD CONSTRAINT watch_pkey PRIMARY KEY (person_id);
CREATE INDEX address_address_idx ON accounts.address USING btree (address);
CREATE INDEX address_person_id_idx ON accounts.address USING btree (person_id);
CREATE INDEX audit_actor_at_position_idx ON accounts.audit USING btree (actor, at, "position");
CREATE INDEX audit_at_position_idx ON accounts.audit USING btree (at, "position");
CREATE INDEX audit_course_id_at_position_idx ON accounts.audit USING btree (course_id, at, "position");
CREATE INDEX audit_subject_at_position_idx ON accounts.audit USING btree (subject, at, "position");
CREATE INDEX course_tag_id_idx ON accounts.course USING btree (tag, id);
CREATE INDEX extended_member ON accounts.member USING btree (extended_to) WHERE (extended_to IS NOT NULL);
CREATE INDEX mail_due_at_idx ON accounts.mail USING btree (due_at) WHERE (letter IS NOT NULL);
CREATE INDEX member_person_id_idx ON accounts.member USING btree (person_id);
CREATE INDEX member_team_id_idx ON accounts.member USING btree (team_id);
CREATE INDEX person_by_uid ON accounts.person USING btree (uid);
CREATE INDEX person_login_idx ON accounts.person USING btree (login);
CREATE UNIQUE INDEX person_login_idx1 ON accounts.person USING btree (login text_pattern_ops);
CREATE UNIQUE INDEX person_uid_idx ON accounts.person USING btree (uid) WHERE (host_home IS NULL);
CREATE INDEX request_requester_idx ON accounts.request USING btree (requester);
CREATE INDEX team_course_id_name_idx ON accounts.team USING btree (course_id, name);
CREATE INDEX team_record_course_id_size_team_id_idx ON accounts.team_record USING btree (course_id, size, team_id) WHERE (is_automatic AND (size > 0));
CREATE INDEX token_login_idx ON accounts.token USING btree (login);
CREATE INDEX booking_ends_at_idx ON scheduler.booking USING btree (ends_at);
CREATE INDEX budget_course_id_idx ON scheduler.budget USING btree (course_id);
CREATE UNIQUE INDEX charged_once ON scheduler.ledger USING btree (job_id, run_number) WHERE (kind = 'charge'::text);
CREATE INDEX course_tag_id_idx ON scheduler.course USING btree (tag, id);
CREATE INDEX job_budget_id_number_idx ON scheduler.job USING btree (budget_id, number) WHERE (ended_at IS NULL);
CREATE INDEX job_course_id_number_idx ON scheduler.job USING btree (course_id, number);
CREATE INDEX job_number_coalesce_idx ON scheduler.job USING btree (number, COALESCE(task, '-1'::integer));
CREATE INDEX job_person_id_idx ON scheduler.job USING btree (person_id) WHERE (ended_at IS NULL);
CREATE INDEX job_person_id_idx1 ON scheduler.job USING btree (person_id) WHERE ((ended_at IS NULL) AND ((state = 'running'::text) OR (priority = 'interactive'::text)));
CREATE INDEX job_person_id_number_idx ON scheduler.job USING btree (person_id, number);
CREATE INDEX job_revision_idx ON scheduler.job USING btree (revision);
CREATE INDEX job_state_pool_idx ON scheduler.job USING btree (state, pool) WHERE (ended_at IS NULL);
CREATE INDEX job_team_id_person_id_idx ON scheduler.job USING btree (team_id, person_id) WHERE ((ended_at IS NULL) AND ((state = 'running'::text) OR (priority = 'interactive'::text)));
CREATE INDEX ledger_budget_id_id_idx ON scheduler.ledger USING btree (budget_id, id);
CREATE INDEX ledger_course_id_id_idx ON scheduler.ledger USING btree (course_id, id);
CREATE INDEX ledger_job_id_run_number_idx ON scheduler.ledger USING btree (job_id, run_number) WHERE (kind = 'refund'::text);
CREATE INDEX ledger_member_id_kind_seconds_idx ON scheduler.ledger USING btree (member_id) INCLUDE (kind, seconds) WHERE (member_id IS NOT NULL);
CREATE INDEX member_extended_to_idx ON scheduler.member USING btree (extended_to) WHERE (extended_to IS NOT NULL);
CREATE INDEX member_person_id_idx ON scheduler.member USING btree (person_id);
CREATE INDEX member_team_id_idx ON scheduler.member USING btree (team_id);
CREATE INDEX note_course_id_idx ON scheduler.note USING btree (course_id) WHERE (reserve_seconds > 0);
CREATE INDEX person_login_idx ON scheduler.person USING btree (login);
CREATE INDEX receipt_created_at_idx ON scheduler.receipt USING btree (created_at);
CREATE INDEX run_member_id_started_at_idx ON scheduler.run USING btree (member_id, started_at);
CREATE INDEX run_node_ended_at_idx ON scheduler.run USING btree (node, ended_at);
CREATE INDEX slurm_link_slurm_id_idx ON scheduler.slurm_link USING btree (slurm_id);
CREATE UNIQUE INDEX slurm_link_slurm_id_idx1 ON scheduler.slurm_link USING btree (slurm_id) WHERE is_open;
CREATE INDEX team_course_id_name_idx ON scheduler.team USING btree (course_id, name);
CREATE INDEX course_tag_id_idx ON storage.course USING btree (tag, id);
CREATE INDEX directory_course_id_id_idx ON storage.directory USING btree (course_id, id) WHERE (course_id IS NOT NULL);
CREATE INDEX directory_ends_at_idx ON storage.directory USING btree (ends_at) WHERE ((state <> 'set_aside'::text) AND (ends_at IS NOT NULL));
CREATE INDEX directory_id_idx ON storage.directory USING btree (id) WHERE (problem IS NOT NULL);
CREATE INDEX directory_id_idx1 ON storage.directory USING btree (id) WHERE (hold IS NOT NULL);
CREATE INDEX directory_path_idx ON storage.directory USING btree (path);
CREATE INDEX directory_person_id_idx ON storage.directory USING btree (person_id) WHERE (person_id IS NOT NULL);
CREATE INDEX directory_root_area_idx ON storage.directory USING btree (root, area);
CREATE INDEX directory_set_aside_at_idx ON storage.directory USING btree (set_aside_at) WHERE (state = 'set_aside'::text);
CREATE INDEX member_course_id_extended_to_idx ON storage.member USING btree (course_id, extended_to) WHERE (extended_to IS NOT NULL);
CREATE INDEX member_person_id_idx ON storage.member USING btree (person_id);
CREATE INDEX member_team_id_idx ON storage.member USING btree (team_id);
CREATE INDEX person_login_idx ON storage.person USING btree (login);
CREATE INDEX sweep_record_person_id_sweep_id_idx ON storage.sweep_record USING btree (person_id, sweep_id);
CREATE INDEX team_course_id_name_idx ON storage.team USING btree (course_id, name);
CREATE TRIGGER notify AFTER INSERT ON accounts.outbox FOR EACH STATEMENT EXECUTE FUNCTION accounts.notify_outbox();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON scheduler.ledger FOR EACH STATEMENT EXECUTE FUNCTION scheduler.refuse_change();
CREATE TRIGGER count_changed AFTER UPDATE ON scheduler.job REFERENCING OLD TABLE AS old_jobs NEW TABLE AS new_jobs FOR EACH STATEMENT EXECUTE FUNCTION scheduler.count_changed_jobs();
CREATE TRIGGER count_new AFTER INSERT ON scheduler.job REFERENCING NEW TABLE AS new_jobs FOR EACH STATEMENT EXECUTE FUNCTION scheduler.count_new_jobs();
CREATE TRIGGER notify AFTER INSERT OR DELETE OR UPDATE ON scheduler.booking FOR EACH STATEMENT EXECUTE FUNCTION scheduler.notify_capacity();
CREATE TRIGGER notify AFTER INSERT OR UPDATE ON scheduler.job FOR EACH STATEMENT EXECUTE FUNCTION scheduler.notify_jobs();
CREATE TRIGGER notify AFTER INSERT OR DELETE OR UPDATE ON scheduler.outage FOR EACH STATEMENT EXECUTE FUNCTION scheduler.notify_capacity();
CREATE TRIGGER notify AFTER INSERT ON scheduler.outbox FOR EACH STATEMENT EXECUTE FUNCTION scheduler.notify_outbox();
CREATE TRIGGER revise BEFORE UPDATE ON scheduler.job FOR EACH ROW EXECUTE FUNCTION scheduler.revise_job();
CREATE TRIGGER notify AFTER INSERT ON storage.outbox FOR EACH STATEMENT EXECUTE FUNCTION storage.notify_outbox();
ALTER TABLE ONLY accounts.address
    ADD CONSTRAINT address_course_id_fkey FOREIGN KEY (course_id) REFERENCES accounts.course(id);
ALTER TABLE ONLY accounts.address
    ADD CONSTRAINT address_person_id_fkey FOREIGN KEY (person_id) REFERENCES accounts.person(id);
ALTER TABLE ONLY accounts.course_record
    ADD CONSTRAINT course_record_course_id_fkey FOREIGN KEY (course_id) REFERENCES accounts.course(id);
ALTER TABLE ONLY accounts.member
    ADD CONSTRAINT member_course_id_fkey FOREIGN KEY (course_id) REFERENCES accounts.course(id);
ALTER TABLE ONLY accounts.member
    ADD CONSTRAINT member_person_id_fkey FOREIGN KEY (person_id) REFERENCES accounts.person(id);
ALTER TABLE ONLY accounts.member_record
    ADD CONSTRAINT member_record_member_id_fkey FOREIGN KEY (member_id) REFERENCES accounts.member(id);
ALTER TABLE ONLY accounts.member
    ADD CONSTRAINT member_team_id_fkey FOREIGN KEY (team_id) REFERENCES accounts.team(id);
ALTER TABLE ONLY accounts.request
    ADD CONSTRAINT request_course_id_fkey FOREIGN KEY (course_id) REFERENCES accounts.course(id);
ALTER TABLE ONLY accounts.team
    ADD CONSTRAINT team_course_id_fkey FOREIGN KEY (course_id) REFERENCES accounts.course(id);
ALTER TABLE ONLY accounts.team_record
    ADD CONSTRAINT team_record_team_id_fkey FOREIGN KEY (team_id) REFERENCES accounts.team(id);
ALTER TABLE ONLY scheduler.budget
    ADD CONSTRAINT budget_course_id_fkey FOREIGN KEY (course_id) REFERENCES scheduler.course(id);
ALTER TABLE ONLY scheduler.debt
    ADD CONSTRAINT debt_course_id_fkey FOREIGN KEY (course_id) REFERENCES scheduler.course(id);
ALTER TABLE ONLY scheduler.ledger
    ADD CONSTRAINT ledger_budget_id_fkey FOREIGN KEY (budget_id) REFERENCES scheduler.budget(id);
ALTER TABLE ONLY scheduler.ledger
    ADD CONSTRAINT ledger_note_id_fkey FOREIGN KEY (note_id) REFERENCES scheduler.note(id);
ALTER TABLE ONLY scheduler.member
    ADD CONSTRAINT member_course_id_fkey FOREIGN KEY (course_id) REFERENCES scheduler.course(id);
ALTER TABLE ONLY scheduler.member
    ADD CONSTRAINT member_person_id_fkey FOREIGN KEY (person_id) REFERENCES scheduler.person(id);
ALTER TABLE ONLY scheduler.member
    ADD CONSTRAINT member_team_id_fkey FOREIGN KEY (team_id) REFERENCES scheduler.team(id);
ALTER TABLE ONLY scheduler.run
    ADD CONSTRAINT run_job_id_fkey FOREIGN KEY (job_id) REFERENCES scheduler.job(id);
ALTER TABLE ONLY scheduler.team
    ADD CONSTRAINT team_course_id_fkey FOREIGN KEY (course_id) REFERENCES scheduler.course(id);
ALTER TABLE ONLY storage.member
    ADD CONSTRAINT member_course_id_fkey FOREIGN KEY (course_id) REFERENCES storage.course(id);
ALTER TABLE ONLY storage.member
    ADD CONSTRAINT member_person_id_fkey FOREIGN KEY (person_id) REFERENCES storage.person(id);
ALTER TABLE ONLY storage.member
    ADD CONSTRAINT member_team_id_fkey FOREIGN KEY (team_id) REFERENCES storage.team(id);
ALTER TABLE ONLY storage.sweep_record
    ADD CONSTRAINT sweep_record_sweep_id_fkey FOREIGN KEY (sweep_id) REFERENCES storage.sweep(id) ON DELETE CASCADE;
ALTER TABLE ONLY storage.team
    ADD CONSTRAINT team_course_id_fkey FOREIGN KEY (course_id) REFERENCES storage.course(id);
