import { setTimeout as pause } from 'node:timers/promises';
import { course, smallSite } from '../support/fixtures.ts';
import { until } from '../support/wait.ts';

const { pools, jobTypes } = smallSite();
export const GPUS = 3;
export const site = smallSite({
  pools: {
    ...pools,
    gpu: { nodes: [{ name: 'gpu', cpus: 8, memory: '8GB', gpus: GPUS }], perUser: { running: 2, submitted: 3 } },
  },
  jobTypes: { ...jobTypes, jobs: { ...jobTypes.jobs, grace: '1s' }, cpu: { ...jobTypes.cpu, maxRuntime: '7d' } },
});

/** Tight enough that budgets run out during a run. */
export const BUDGET_SECONDS = 40;
export const LOGINS = Array.from({ length: 12 }, (_, index) => `chaos${index}`);

/** A job that writes down, outside Bursar, each time it really starts. */
export const witnessed = (witnessDir, key, then) => [
  'sh',
  '-c',
  `echo "$BURSAR_JOB_ID $BURSAR_RESTART_COUNT" >> ${witnessDir}/${key}; ${then}`,
];

/** Clients that keep posting courses, submitting and cancelling, and note all that Bursar tells them. */
export function startWorkload({ gateways, witnessDir }, random) {
  const told = { courses: new Map(), jobs: new Map(), refused: new Set(), cancelled: new Set(), serverErrors: [] };
  let isRunning = true;
  let serial = 0;

  /** Repeats a call until it gets a definite answer, as a careful client does. */
  const insist = (method, path, body, headers) =>
    until(
      `${method} ${path} is answered`,
      async () => {
        const answer = await random.pick(gateways).call(method, path, body, headers);
        if (answer.status === 500) told.serverErrors.push(`${method} ${path} ${answer.body.requestId}`);
        return answer.status < 500 && answer.status !== 429 && answer;
      },
      180_000,
    );

  async function postCourse() {
    const [ta, ...students] = random.shuffled(LOGINS).slice(0, 7);
    const tag = `c${serial++}`;
    const teams = { members: { red: students.slice(0, 2), blue: students.slice(2, 4), solo: [students[4]] } };
    const definition = course(tag, { budget: `${BUDGET_SECONDS}s`, tas: [ta], teams });
    const { status, body } = await insist('POST', '/v1/courses', definition);
    if (status >= 300) throw new Error(`A course was refused: ${JSON.stringify(body)}`);
    told.courses.set(tag, [ta, ...students.slice(0, 5)]);
  }

  async function changeMembers() {
    const [tag, members] = random.pick([...told.courses].slice(-3));
    if (members.length < 4) return;
    await insist('DELETE', `/v1/courses/${tag}/members/${members.pop()}`);
  }

  async function submit(jobType) {
    const [tag, members] = random.pick([...told.courses].slice(-3));
    const key = `k${serial++}`;
    const seconds = jobType === 'jobs' ? random.between(1, 30) / 10 : 0.2;
    const job = {
      user: random.pick(members),
      account: `${tag}_${jobType}`,
      timeLimit: '15s',
      command: witnessed(witnessDir, key, `sleep ${seconds}`),
    };
    const { status, body } = await insist('POST', '/v1/jobs', job, { 'idempotency-key': key });
    if (status < 300) told.jobs.set(key, body.id);
    else told.refused.add(key);
  }

  async function cancel() {
    const id = random.pick([...told.jobs.values()].slice(-10));
    if (id && (await insist('DELETE', `/v1/jobs/${id}`)).body.state === 'cancelled') told.cancelled.add(id);
  }

  async function client(everyMs, actions) {
    while (isRunning) {
      await random.pick(actions)();
      await pause(random.between(0, 2 * everyMs));
    }
  }

  const [batch, notebook] = [() => submit('jobs'), () => submit('jupyter')];
  const clients = postCourse().then(() =>
    Promise.all([
      client(1200, [postCourse, postCourse, changeMembers]),
      client(120, [batch]),
      client(400, [notebook]),
      client(700, [cancel]),
    ]),
  );
  const answered = () => told.jobs.size + told.refused.size;
  return {
    /** Waits until so many more submits have been answered. */
    async progress(count) {
      const target = answered() + count;
      await until('the clients make progress', () => answered() >= target, 180_000);
    },
    async stop() {
      isRunning = false;
      await clients;
      return told;
    },
  };
}
