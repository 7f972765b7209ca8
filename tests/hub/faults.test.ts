import { EventEmitter, once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { startBursar } from '../support/bursar.ts';
import { course } from '../support/fixtures.ts';
import { startHub } from '../support/hub.ts';
import { jobWhen, until } from '../support/wait.ts';
import {
  beginStart,
  budgetOf,
  jobsOf,
  labCourse,
  letBoot,
  notebookSite,
  refusalOf,
  STUB_SERVER,
  serverGone,
  startFaultyProxy,
  stopServer,
  stubEnvironment,
} from './support.ts';

let bursar;
let proxy;
let hub;

beforeAll(async () => {
  bursar = await startBursar({ site: notebookSite() });
  await bursar.admin.post('/v1/courses', course('aml', { students: ['holder', 'queued', 'forgotten'] }));
  await bursar.admin.post('/v1/courses', labCourse(['akeller', 'bmeier', 'cfrei', 'dhuber', 'slow']));
  proxy = await startFaultyProxy(bursar.url);
  const config = `${STUB_SERVER}
c.BursarSpawner.url = "${proxy.url}"
c.BursarSpawner.job_name = "hub"
c.JupyterHub.tornado_settings["slow_stop_timeout"] = 1
import asyncio
async def poll_around(start, spawner):
    before = await spawner.poll()
    starting = asyncio.create_task(start())
    await asyncio.sleep(0)
    during = await spawner.poll()
    await asyncio.wait([starting])
    spawner.log.warning("Polls gave %s", [before, during, await spawner.poll()])
    return starting.result()
def prepare(spawner):
    if spawner.user.name == "forgotten":
        spawner.drop_if_unpolled = "5s"
    if spawner.user.name == "polled":
        spawner.start = lambda start=spawner.start: poll_around(start, spawner)
c.Spawner.pre_spawn_hook = prepare
`;
  hub = await startHub({ bursar, config });
});
afterEach(async () => {
  proxy.fault = undefined;
  await bursar.cancelUnfinished();
  await until('no server is left', async () => (await hub.api.get('/users?state=active')).length === 0);
});
afterAll(async () => {
  await hub?.stop();
  proxy?.stop();
  await bursar?.stop();
});

const problem = (status, code, headers = {}) =>
  Response.json(
    { code, detail: code },
    { status, headers: { 'content-type': 'application/problem+json', ...headers } },
  );

function afterFaults(count) {
  const target = proxy.faults + count;
  return until(`the hub has met ${count} more faults`, () => proxy.faults >= target);
}

const tokenStatus = async (token) => (await apiClient(hub.url, token).call('GET', '/hub/api/user')).status;

test('a server is kept through every answer that is not the end of its job', async () => {
  await hub.spawn('akeller');
  for (const fault of [
    () => new Response('<h1>Not Found</h1>', { status: 404 }),
    () => new Response('<h1>Down for maintenance</h1>'),
    () => Response.json({ status: 'maintenance' }),
    () => problem(404, 'not_found'),
    () => problem(401, 'unauthenticated'),
    () => problem(500, 'internal_error'),
  ]) {
    proxy.fault = fault;
    await afterFaults(1);
  }
  await afterFaults(1);
  expect(await hub.serverOf('akeller')).toMatchObject({ ready: true });

  proxy.fault = () => problem(404, 'job_not_found');
  await serverGone(hub, 'akeller');
});

test('a server counts as running from the first moment of its start, and no longer once that is refused', async () => {
  await refusalOf(hub, 'polled');
  await expect.poll(() => hub.output().match(/Polls gave (.*)/)?.[1]).toBe('[0, None, 0]');
});

test('a submit that is throttled, turned away and then loses its answer makes one job', async () => {
  const sentAt = [];
  const faults = [
    () => problem(429, 'rate_limited', { 'retry-after': '1' }),
    () => problem(503, 'unavailable'),
    (forward) => forward().then(() => new Response('', { status: 502 })),
  ];
  proxy.fault = ({ method, forward }) => method === 'POST' && faults[sentAt.push(Date.now()) - 1]?.(forward);
  await hub.spawn('bmeier');
  expect(sentAt).toHaveLength(4);
  expect(sentAt[1] - sentAt[0]).toBeGreaterThanOrEqual(1000);
  expect(await jobsOf(bursar, 'bmeier')).toMatchObject([{ state: 'running' }]);
});

test('a start that is called off while its submit is under way leaves no job', async () => {
  const release = new EventEmitter();
  const released = once(release, 'answer');
  proxy.fault = async ({ method, forward }) => method === 'POST' && (await Promise.all([forward(), released]))[0];
  const { id } = await beginStart(bursar, hub, 'cfrei');
  expect((await hub.requestStop('cfrei')).status).toBe(202);
  release.emit('answer');
  await serverGone(hub, 'cfrei');
  expect(await bursar.admin.get(`/v1/jobs/${id}`)).toMatchObject({ state: 'cancelled' });
});

test('while Bursar is away, a stop is kept for its return and the spawn page says what is wrong', async () => {
  await hub.spawn('akeller');
  proxy.fault = () => problem(503, 'unavailable');
  await hub.requestStop('akeller');
  const page = await (await hub.login('bmeier')).get('/hub/spawn');
  expect(page).toMatchObject({ status: 200, body: expect.stringContaining('scheduler is not answering') });
  expect(await hub.serverOf('akeller')).toMatchObject({ pending: 'stop' });

  proxy.fault = undefined;
  await serverGone(hub, 'akeller');
  expect((await jobsOf(bursar, 'akeller'))[0]).toMatchObject({ state: 'cancelled' });
});

test("a job that the hub lost track of is cancelled by the page or a start, and another hub's is not", async () => {
  const submit = (name) =>
    bursar.admin.post('/v1/jobs', { user: 'dhuber', account: 'lab', name, command: ['sleep', '600'] });
  const stateOf = async ({ id }) => (await bursar.admin.get(`/v1/jobs/${id}`)).state;
  const session = await hub.login('dhuber');

  const foreign = await jobWhen(bursar.admin, (await submit('other hub')).id, 'running');
  await session.get('/hub/spawn');
  expect(await stateOf(foreign)).toBe('running');
  await bursar.cancelUnfinished();

  const first = await submit('hub');
  expect((await session.get('/hub/spawn')).body).toContain('JupyterHub had lost track of it.');
  expect(await stateOf(first)).toBe('cancelled');

  const second = await submit('hub');
  await hub.spawn('dhuber');
  expect(await stateOf(second)).toBe('cancelled');
});

test('a hub that crashes keeps running and booting servers, and no waiting one is charged', async () => {
  await hub.spawn('holder');
  const { JUPYTERHUB_API_TOKEN: token } = await stubEnvironment(hub, 'holder');
  const booting = await beginStart(bursar, hub, 'slow');
  const queued = await beginStart(bursar, hub, 'queued');
  const forgotten = await beginStart(bursar, hub, 'forgotten');
  await jobWhen(bursar.admin, booting.id, 'running');
  await until('the hub has saved the job', async () => (await hub.serverOf('forgotten')).state.job_id);

  await hub.halt('SIGKILL');
  // From the table, since reading a job through the API could count as polling it.
  await expect
    .poll(() => bursar.sql('select state from scheduler.job where id = $1', [forgotten.id]), { timeout: 60_000 })
    .toEqual([{ state: 'cancelled' }]);
  letBoot(bursar, 'slow');
  await hub.resume();

  expect((await jobWhen(bursar.admin, queued.id, 'cancelled')).reason).toContain('JupyterHub restarted');
  for (const login of ['queued', 'forgotten']) {
    await serverGone(hub, login);
    expect(await budgetOf(bursar, login)).toMatchObject({ usedSeconds: 0, heldSeconds: 0 });
  }
  for (const login of ['holder', 'slow']) {
    await expect.poll(() => stubEnvironment(hub, login)).toMatchObject({ USER: login });
    expect(await hub.serverOf(login)).toMatchObject({ ready: true });
  }

  const own = await hub.api.post('/users/holder/tokens', { note: 'For a script' });
  expect(await tokenStatus(token)).toBe(200);
  await stopServer(hub, 'holder');
  await expect.poll(() => tokenStatus(token)).toBe(403);
  expect(await tokenStatus(own.token)).toBe(200);
});

test('the token can be replaced while the hub runs, and a garbled one is not logged', async () => {
  const file = join(hub.dir, 'spawner.token');
  const old = readFileSync(file, 'utf8').trim();
  await hub.spawn('akeller');
  writeFileSync(file, `${old}\n${old}\n`);
  await expect.poll(hub.output).toContain('must hold the token and nothing else');
  expect(hub.output()).not.toContain(old);

  writeFileSync(file, `\uFEFF${(await bursar.as('spawner')).token}\r\n`);
  await stopServer(hub, 'akeller');
  expect((await jobsOf(bursar, 'akeller'))[0]).toMatchObject({ state: 'cancelled' });
});
