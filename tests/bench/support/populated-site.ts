import { startBursar } from '../../support/bursar.ts';
import { course, smallSite } from '../../support/fixtures.ts';

const PEOPLE_PER_COURSE = 100;
const JOBS_PER_PERSON = 20;
const RUNS_PER_JOB = 5;

export const definitionOf = (index) =>
  course(`c${index}`, {
    budget: '1000h',
    reserve: '1000h',
    expected: { students: PEOPLE_PER_COURSE, concurrency: 0.2 },
    jobTypes: { jupyter: {}, cpu: {} },
    teams: { size: 3 },
    tas: [`c${index}p0`],
    students: Array.from({ length: PEOPLE_PER_COURSE - 1 }, (_, person) => `c${index}p${person + 1}`),
  });

/** A past too long to run for real, written straight into the tables, with everyone's jobs interleaved in time. */
const HISTORY = `
  set search_path = scheduler;
  set session_replication_role = replica;
  set synchronous_commit = off;
  create temporary table past as
    select row_number() over (order by round, md5(member.id::text)) as number, member.id as member_id, person_id, team_id,
      member.course_id, budget.id as budget_id, tag, now() - (${JOBS_PER_PERSON} - round + 1) * interval '1 day' as at
    from generate_series(1, ${JOBS_PER_PERSON}) as round, member
    join course on course.id = member.course_id
    join budget on holder_id = coalesce(team_id, member.id) and (holder_kind = 'team') = (team_id is not null);
  insert into submission select number, '["true"]', null, null, null, false, 'history' from past;
  insert into job (id, number, person_id, member_id, course_id, team_id, budget_id, account, job_type, pool, priority, resources,
      time_limit_seconds, grace_seconds, held_seconds, state, exit_code, run_count, lost_count, submitted_at, ended_at)
    select number, number, person_id, member_id, course_id, team_id, budget_id, tag || '_cpu', 'cpu', 'cpu', 'batch',
      '{"gpus":0,"gpuModel":null,"cpus":1,"memoryBytes":256000000,"tmpBytes":null,"nodes":1}',
      3600, 1, 0, 'completed', 0, ${RUNS_PER_JOB}, 0, at, at + interval '1 hour' from past;
  insert into run (job_id, number, member_id, node, started_at, ended_at, outcome, charged_seconds)
    select past.number, run, member_id, 'cpu', at, at + interval '1 minute',
      case run when ${RUNS_PER_JOB} then 'completed' else 'preempted' end, 60 from past, generate_series(1, ${RUNS_PER_JOB}) as run;
  insert into ledger (course_id, budget_id, kind, seconds, at, job_type, job_id, run_number, member_id)
    select course_id, budget_id, 'charge', 60, at, 'cpu', number, run, member_id from past, generate_series(1, ${RUNS_PER_JOB}) as run;
  update budget set used_seconds = jobs * ${RUNS_PER_JOB * 60}
    from (select budget_id, count(*) as jobs from past group by 1) as spent where budget_id = budget.id;
  insert into daily_use select course_id, to_char(at, 'YYYY-MM-DD'), 'cpu', count(*) * ${RUNS_PER_JOB * 60} from past group by 1, 2`;

/** A site whose courses each have 100 people and 10,000 ledger rows. */
export async function startPopulatedSite(courses) {
  const bursar = await startBursar({
    site: smallSite({ storage: { home: { quota: '20GB' }, scratch: { retention: [{ maxAge: '7d' }] } } }),
  });
  for (let index = 0; index < courses; index++) await bursar.admin.post('/v1/courses', definitionOf(index));
  await bursar.sql(HISTORY);
  await bursar.sql('vacuum analyze');
  await bursar.sql('checkpoint');
  await bursar.halt();
  await bursar.resume();
  return bursar;
}
