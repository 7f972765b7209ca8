import { execFile, execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BURSAR, removeTree, scratchDir, startBursar } from '../support/bursar.ts';
import { jobWhen } from '../support/wait.ts';

const SERVICES = ['gateway', 'accounts', 'scheduler', 'storage'];
const SERVERS = process.env.BURSAR_TEST_CONTAINERS ? [] : ['postgres', 'redis'];
const up = (...args) => spawnSync(BURSAR[0], [BURSAR[1], 'up', '--port', '0', ...args], { encoding: 'utf8' });

let bursar;
beforeAll(async () => {
  bursar = await startBursar({ args: ['--example'] });
});
afterAll(() => bursar?.stop());

test('the commands that a first start prints show a budget, a job and a preemption', async () => {
  const pasted = bursar.output().split('from another terminal:')[1];
  const { stdout } = await promisify(execFile)('bash', ['-c', pasted]);
  const [budgets, batch, notebook] = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

  expect(budgets.items).toMatchObject([
    { account: 'demo_jupyter', remainingSeconds: 36_000 },
    { account: 'demo_jobs' },
  ]);
  await jobWhen(bursar.admin, notebook.id, 'completed');
  const { runs } = await jobWhen(bursar.admin, batch.id, (job) => job.runs.length === 2);
  expect(runs.map(({ outcome }) => outcome)).toEqual(['preempted', null]);
  await bursar.cancelUnfinished();
});

test('nothing but the gateway has a port, and its secrets and sockets are private', () => {
  const modeOf = (name) => statSync(join(bursar.dir, name)).mode & 0o777;
  expect(['admin.token', 'service.secret', 'sockets', 'log'].map(modeOf)).toEqual([0o600, 0o600, 0o700, 0o700]);

  const listeners = execFileSync('ss', ['-Hltnp'], { encoding: 'utf8' }).split('\n');
  const addressesOf = (name) =>
    listeners.filter((line) => line.includes(`pid=${bursar.pidOf(name)},`)).map((line) => line.split(/ +/)[3]);
  expect([...SERVICES, ...SERVERS].flatMap(addressesOf)).toEqual([new URL(bursar.url).host]);
});

test.each(['accounts', 'scheduler', 'storage'])(
  '%s is healthy, has metrics, and answers only signed calls',
  async (name) => {
    const statusOf = async (path, headers = {}) => {
      const [response] = await once(
        get({ socketPath: join(bursar.dir, 'sockets', `${name}.sock`), path, headers }),
        'response',
      );
      return response.resume().statusCode;
    };
    const claim = Buffer.from(JSON.stringify({ caller: { role: 'admin' }, until: Date.now() + 1e6 })).toString(
      'base64url',
    );

    expect([await statusOf('/healthz'), await statusOf('/readyz')]).toEqual([200, 200]);
    expect(await statusOf('/metrics', { authorization: `Bearer ${bursar.admin.token}` })).toBe(401);
    expect(await statusOf('/metrics', { 'bursar-caller': `${claim}.${'A'.repeat(43)}` })).toBe(401);
    expect(await (await bursar.as('monitor')).get(`/metrics/${name}`)).toContain(
      'bursar_http_request_duration_seconds',
    );
  },
);

test('the API reference is served', async () => {
  expect(await bursar.admin.get('/docs')).toContain('swagger-ui');
  expect(Object.keys((await bursar.admin.get('/openapi.json')).paths)).toEqual(
    expect.arrayContaining(['/v1/courses', '/v1/jobs']),
  );
});

test('a second start in the same directory is refused', () => {
  expect(up('--dir', bursar.dir)).toMatchObject({ status: 1, stderr: expect.stringContaining('already running') });
});

test('a directory that anyone can write in is refused and left as it is', () => {
  const dir = scratchDir();
  chmodSync(dir, 0o1777);
  const { status, stderr } = up('--dir', dir);
  const mode = statSync(dir).mode & 0o7777;
  removeTree(dir);
  expect({ status, mode, stderr }).toEqual({
    status: 1,
    mode: 0o1777,
    stderr: expect.stringContaining('anyone can write'),
  });
});

test('a wrong site file is named with its wrong field before anything starts', () => {
  const dir = scratchDir();
  writeFileSync(join(dir, 'site.yaml'), 'name: x\ntimezone: UTC\npool: {}\n');
  const { status, stderr } = up('--dir', dir, '--site', join(dir, 'site.yaml'));
  const left = readdirSync(dir);
  removeTree(dir);

  expect({ status, left }).toEqual({ status: 1, left: ['site.yaml'] });
  expect(stderr).toContain('pool is not a known key; the nearest known key is pools');
});

test('a process that dies is restarted, and SIGTERM stops them all', async () => {
  await bursar.crash('scheduler');
  expect((await bursar.admin.get('/v1/users/demo-ada/budgets')).items).toHaveLength(2);

  const pids = [...SERVICES, ...SERVERS].map(bursar.pidOf);
  expect(await bursar.halt()).toBe(0);
  expect(pids.filter((pid) => existsSync(`/proc/${pid}`))).toEqual([]);
});
