import { course, smallSite } from './fixtures.ts';
import { jobWhen } from './wait.ts';

export const SLEEP = ['sleep', '600'];

const small = { cpus: 1, memory: '128MB' };
const inPool = (pool, priority, defaults = {}) => ({
  pool,
  priority,
  maxRuntime: '10h',
  grace: '1s',
  defaults: { ...small, timeLimit: '1h', ...defaults },
});

/** Jobs start at once in `open`, one at a time for each user in `single`, and never in `full` once `fillPool` has run. */
export const threePools = () =>
  smallSite({
    pools: {
      open: { nodes: [{ name: 'open', cpus: 32, memory: '64GB', gpus: 100, gpuModel: 'rtx' }] },
      single: { nodes: [{ name: 'single', cpus: 32, memory: '64GB' }], perUser: { running: 1, submitted: 3 } },
      full: { nodes: [{ name: 'full', cpus: 4, memory: '64GB' }] },
    },
    jobTypes: {
      run: inPool('open', 'batch'),
      extra: inPool('open', 'batch'),
      nb: inPool('single', 'interactive'),
      solo: inPool('single', 'batch'),
      wait: inPool('full', 'batch'),
      waitnb: inPool('full', 'interactive'),
    },
  });

const ALL_TYPES = { run: {}, extra: {}, nb: {}, solo: {}, wait: {}, waitnb: {} };

/** Posts a course of `threePools`, and returns what a test does in it. Accounts are named by job type. */
export async function openCourse(admin, tag, changes = {}) {
  let definition = course(tag, { jobTypes: ALL_TYPES, ...changes });
  await admin.post('/v1/courses', definition);
  const jobOf = (user, type, fields = {}) => ({ user, account: `${tag}_${type}`, command: SLEEP, ...fields });
  const submit = (user, type, fields = {}) => admin.post('/v1/jobs', jobOf(user, type, fields));
  return {
    path: `/v1/courses/${tag}`,
    jobOf,
    submit,
    start: async (user, type, fields = {}) => jobWhen(admin, (await submit(user, type, fields)).id, 'running'),

    /** Runs a job that is charged exactly this much: a second, on that many GPUs. */
    async spend(user, seconds, type = 'run', fields = {}) {
      const { id } = await submit(user, type, {
        command: ['true'],
        timeLimit: '1s',
        resources: { gpus: seconds },
        ...fields,
      });
      return jobWhen(admin, id, ({ endedAt }) => endedAt);
    },

    async budgetOf(user, type = 'run') {
      const { items } = await admin.get(`/v1/users/${user}/budgets`);
      return items.find((item) => item.course === tag && item.jobType === type);
    },

    edit(more, query = '') {
      definition = { ...definition, ...more, jobTypes: { ...definition.jobTypes, ...more.jobTypes } };
      return admin.put(`/v1/courses/${tag}?${query}`, definition);
    },

    move: (teams) =>
      admin.patch(`/v1/courses/${tag}/teams`, {
        moves: Object.entries(teams).map(([login, team]) => ({ login, team })),
      }),
  };
}

/** Takes all of the pool `full` with a session, which nothing preempts. */
export async function fillPool(admin) {
  const filler = await openCourse(admin, 'filler', { students: ['filler'] });
  await filler.start('filler', 'waitnb', { resources: { cpus: 4 } });
}

/** The budgets whose totals differ from their entries and their jobs' holds, and the miscounted backlogs. */
export const discrepancies = (bursar) =>
  bursar.sql(`
    select 'budget ' || id as wrong from scheduler.budget where (used_seconds, added_seconds, held_seconds) <> (
      (select coalesce(sum(case kind when 'refund' then -seconds else seconds end), 0) from scheduler.ledger
        where budget_id = budget.id and kind <> 'top_up'),
      (select coalesce(sum(seconds), 0) from scheduler.ledger where budget_id = budget.id and kind = 'top_up'),
      (select coalesce(sum(held_seconds), 0) from scheduler.job where budget_id = budget.id))
    union all
    select 'backlog of ' || person_id from scheduler.backlog where jobs <> (
      select count(*) from scheduler.job where (person_id, pool) = (backlog.person_id, backlog.pool) and ended_at is null)`);

/** Opens the stream of job changes. `events` fills as they come. */
export async function followJobs(url, { token }, query = '', headers = {}) {
  const abort = new AbortController();
  const options = { headers: { authorization: `Bearer ${token}`, ...headers }, signal: abort.signal };
  const response = await fetch(`${url}/v1/jobs/changes?${query}`, options);
  const events = [];
  async function read() {
    let unread = '';
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      const blocks = (unread + text).split('\n\n');
      unread = blocks.pop();
      for (const block of blocks) {
        const [, id, data] = block.match(/^id: (\d+)\nevent: job\ndata: (.*)$/) ?? [];
        if (data) events.push({ id, job: JSON.parse(data) });
      }
    }
  }
  read().catch(() => {});
  return { response, events, close: () => abort.abort() };
}
