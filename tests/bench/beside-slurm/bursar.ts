import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { startBursar } from '../../support/bursar.ts';
import { cli } from '../../support/cli.ts';
import { course } from '../../support/fixtures.ts';
import { jobWhen, until } from '../../support/wait.ts';
import { repeated, timed } from '../support/figures.ts';
import { load } from '../support/wrk.ts';
import { LAUNCHES, SLOTS, STUDENTS, site, stampScript, submitToRunning, TEAMS, TRIVIAL_JOBS } from './setting.ts';

const CONNECTIONS = { checks: 32, submits: 64 };
const WARM_UP_SECONDS = 2;
const SECONDS = 5;
const bearer = ({ token }) => ({ authorization: `Bearer ${token}`, 'content-type': 'application/json' });

async function sustained({ url, dir }, connections, requests) {
  await load({ url, dir, requests, connections, seconds: WARM_UP_SECONDS });
  return load({ url, dir, requests, connections, seconds: SECONDS });
}

export async function provision({ admin }) {
  const definition = course('aml', { budget: '10000h', teams: { members: Object.fromEntries(TEAMS) } });
  return timed(async () => {
    const { status } = await admin.call('POST', '/v1/courses', definition);
    if (status !== 201) throw new Error(`The course was answered with ${status}`);
  });
}

export async function checks(bursar) {
  const headers = bearer(await bursar.as('spawner'));
  return sustained(
    bursar,
    CONNECTIONS.checks,
    STUDENTS.map((login) => ({ path: `/v1/users/${login}/budgets`, headers })),
  );
}

/** Each student with a token of their own, into a full pool, so that the queue grows and is planned as it does. */
export async function submits(bursar) {
  const { admin } = bursar;
  const { id } = await admin.post('/v1/jobs', {
    user: STUDENTS[0],
    account: 'aml_jobs',
    array: `1-${SLOTS}`,
    command: ['sleep', '600'],
  });
  await jobWhen(admin, id, ({ array }) => array.states.running === SLOTS);
  const body = { account: 'aml_jobs', script: '#!/bin/sh\ntrue' };
  const requests = [];
  for (const login of STUDENTS)
    requests.push({ method: 'POST', path: '/v1/jobs', headers: bearer(await bursar.as('user', login)), body });
  return sustained(bursar, CONNECTIONS.submits, requests);
}

const untilIdle = (api) =>
  until(
    'Bursar is idle',
    async () => (await api.get('/v1/jobs?state=waiting&state=running&limit=1')).items.length === 0,
  );

export async function trivialJobsPerSecond(bursar) {
  const owner = await bursar.as('user', STUDENTS[0]);
  let id;
  const ms = await timed(async () => {
    ({ id } = await owner.post('/v1/jobs', { account: 'aml_jobs', array: `1-${TRIVIAL_JOBS}`, command: ['true'] }));
    await untilIdle(owner);
  });
  await jobWhen(owner, id, ({ array }) => array.states.completed === TRIVIAL_JOBS);
  return TRIVIAL_JOBS / (ms / 1000);
}

export async function launches(bursar) {
  const [ownerLogin, newcomerLogin] = [STUDENTS[0], STUDENTS[4]];
  const [owner, newcomer] = [await bursar.as('user', ownerLogin), await bursar.as('user', newcomerLogin)];
  const inHome = (login, name) => join(bursar.dir, 'storage/home', login, name);
  const stamp = inHome(newcomerLogin, 'stamp');
  const idle = () => untilIdle(owner);
  const measure = (submit, prepare = idle) =>
    repeated(LAUNCHES, () => prepare().then(() => submitToRunning(stamp, submit)));
  const post = (account, resources) => () =>
    newcomer.post('/v1/jobs', { account, resources, command: ['sh', '-c', stampScript(stamp)] });

  async function occupy() {
    await bursar.cancelUnfinished();
    rmSync(inHome(ownerLogin, 'begun'), { force: true });
    await owner.post('/v1/jobs', {
      account: 'aml_jobs',
      resources: { gpus: 2 },
      command: ['sh', '-c', 'touch begun; exec sleep 600'],
    });
    await until('the victim runs', () => existsSync(inHome(ownerLogin, 'begun')));
  }

  const command = cli({ BURSAR_URL: bursar.url, BURSAR_TOKEN: newcomer.token });
  const figures = {
    launchMs: await measure(post('aml_jobs')),
    launchWithTmpMs: await measure(post('aml_jobs', { tmp: '40GB' })),
    launchByCommandMs: await measure(() => command('submit', '-A', 'aml_jobs', '--wrap', stampScript(stamp))),
  };
  await idle();
  const others = ['n02', 'n03', 'n04'];
  for (const node of others) await bursar.admin.post(`/v1/nodes/${node}/drain`);
  const preemptMs = await measure(post('aml_jupyter', { gpus: 2 }), occupy);
  await bursar.cancelUnfinished();
  for (const node of others) await bursar.admin.post(`/v1/nodes/${node}/resume`);
  return { ...figures, preemptMs };
}

export async function measureBursar() {
  const bursar = await startBursar({ site });
  try {
    const provisionMs = await provision(bursar);
    const checked = await checks(bursar);
    const launched = await launches(bursar);
    const trivial = [await trivialJobsPerSecond(bursar)];
    const submitted = await submits(bursar);
    // Ending the course cancels the whole queue at once.
    await bursar.admin.delete('/v1/courses/aml');
    return {
      provisionMs: [provisionMs],
      checks: [checked.perSecond],
      checkP99Ms: [checked.p99Ms],
      submits: [submitted.perSecond],
      trivial,
      ...launched,
    };
  } finally {
    await bursar.stop();
  }
}
