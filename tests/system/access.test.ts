import { afterAll, beforeAll, expect, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { startBursar } from '../support/bursar.ts';
import { course, smallSite } from '../support/fixtures.ts';
import { publicOperations } from '../support/operations.ts';
import { jobWhen } from '../support/wait.ts';

// These tests go through the OpenAPI document, so they cover a new operation without being edited.
// Every path is filled with Anna's things: her login, her course, and her job, request or token.

const SECRET = 'annas-secret';
let bursar;
let operations;
let callers;
let annas;

beforeAll(async () => {
  bursar = await startBursar({ site: smallSite() });
  const { admin, as } = bursar;
  await admin.post('/v1/courses', course('aml', { tas: ['hta'], students: ['anna', 'ben', 'ota'] }));
  await admin.post('/v1/courses', course('other', { tas: ['ota'], students: ['hta'] }));
  operations = await publicOperations(bursar);

  const anna = await as('user', 'anna');
  callers = {
    nobody: { grants: [], api: apiClient(bursar.url) },
    ...Object.fromEntries(
      await Promise.all(
        ['provisioner', 'spawner', 'monitor', 'node'].map(async (role) => [
          role,
          { grants: [role], api: await as(role) },
        ]),
      ),
    ),
    classmate: { grants: ['user'], api: await as('user', 'ben') },
    "another course's TA": { grants: ['user'], api: await as('user', 'ota') },
    'her TA': { grants: ['user', 'ta'], api: await as('user', 'hta') },
    anna: { grants: ['user', 'self'], api: anna },
  };
  const command = ['sh', '-c', `echo ${SECRET}; sleep 600`];
  const job = await admin.post('/v1/jobs', {
    user: 'anna',
    account: 'aml_jupyter',
    command,
    env: { KEY: 'in-the-env' },
  });
  await jobWhen(admin, job.id, 'running');
  annas = {
    jobs: job.id,
    requests: (await anna.post('/v1/requests', course('thesis', { name: SECRET }))).id,
    tokens: (await anna.post('/v1/users/anna/tokens', { name: SECRET })).id,
  };
});
afterAll(() => bursar?.stop());

const kindOf = ({ path }) => path.split('/')[2];
const nameOf = ({ method, path }) => `${method} ${path}`;
const isNamed = ({ allow }, { grants }) => allow === 'public' || grants.some((grant) => allow.includes(grant));

function attempt(operation, { api }) {
  const values = { login: 'anna', tag: 'aml', id: annas[kindOf(operation)], service: 'gateway' };
  const path = operation.path.replace(/\{(\w+)\}/g, (_, name) => values[name] ?? '1');
  const hasDryRun = operation.parameters?.some(({ name }) => name === 'dryRun');
  return api.call(
    operation.method,
    hasDryRun ? `${path}?dryRun=true` : path,
    operation.method === 'PATCH' ? { name: 'renamed' } : undefined,
  );
}

test('every operation has a rule, and only signing in needs no token', () => {
  expect(operations.filter(({ allow }) => allow === undefined).map(nameOf)).toEqual([]);
  expect(
    operations.filter(({ allow, path }) => allow === 'public' && !path.startsWith('/v1/sign-in/')).map(nameOf),
  ).toEqual([]);
});

test('each role is granted no more than it is for', () => {
  const writesOf = (role) =>
    operations.filter(({ method, allow }) => method !== 'GET' && allow.includes(role)).map(nameOf);
  expect([...writesOf('monitor'), ...writesOf('node')]).toEqual([]);
  expect(writesOf('spawner')).toEqual(['POST /v1/jobs', 'DELETE /v1/jobs/{id}']);
  expect(writesOf('provisioner').filter((name) => !/ \/v1\/(courses|forecasts)/.test(name))).toEqual([]);
});

test('every operation refuses each caller that its rule does not name', async () => {
  for (const operation of operations) {
    for (const [name, caller] of Object.entries(callers).filter(([, each]) => !isNamed(operation, each))) {
      expect((await attempt(operation, caller)).status, `${nameOf(operation)} as ${name}`).toBe(
        name === 'nobody' ? 401 : 403,
      );
    }
  }
});

test("where any user may call, none can read or change someone else's things", async () => {
  for (const operation of operations.filter(({ allow }) => allow.includes('user'))) {
    const isAboutOneThing = operation.path.includes('{');
    if (isAboutOneThing) expect(annas, `Anna needs one of ${kindOf(operation)}`).toHaveProperty(kindOf(operation));
    else if (operation.method !== 'GET') continue;

    for (const name of ['classmate', "another course's TA", 'her TA']) {
      if (name === 'her TA' && nameOf(operation) === 'DELETE /v1/jobs/{id}') continue;
      const { status, body } = await attempt(operation, callers[name]);
      expect(JSON.stringify(body ?? ''), `${nameOf(operation)} as ${name}`).not.toContain(SECRET);
      // Everyone sees the queue.
      if (isAboutOneThing && nameOf(operation) !== 'GET /v1/jobs/{id}')
        expect([403, 404], `${nameOf(operation)} as ${name}`).toContain(status);
    }
  }
  const asAnna = { user: 'anna', account: 'aml_jobs', command: ['true'] };
  for (const name of ['classmate', 'her TA', 'spawner'])
    expect((await callers[name].api.call('POST', '/v1/jobs', asAnna)).status).toBe(403);
});

test("no answer, not even an admin's, and no log holds a job's environment", async () => {
  for (const operation of operations.filter(({ method }) => method === 'GET')) {
    expect(
      JSON.stringify((await attempt(operation, { api: bursar.admin })).body ?? ''),
      nameOf(operation),
    ).not.toContain('in-the-env');
  }
  for (const name of ['gateway', 'accounts', 'scheduler', 'storage'])
    expect(bursar.logOf(name)).not.toContain('in-the-env');
});

test('revoking a token also ends its open stream', async () => {
  const { id, token } = await bursar.admin.post('/v1/tokens', { role: 'spawner' });
  const stream = await fetch(`${bursar.url}/v1/jobs/changes`, { headers: { authorization: `Bearer ${token}` } });
  expect(stream.status).toBe(200);
  await bursar.admin.delete(`/v1/tokens/${id}`);
  await expect(stream.text()).rejects.toThrow('terminated');
});

test('every operation lets in each caller that its rule names, for their own things', async () => {
  const removalsLast = operations.toSorted((a, b) => Number(a.method === 'DELETE') - Number(b.method === 'DELETE'));
  for (const operation of removalsLast.filter(({ path }) => !path.startsWith('/v1/sign-in'))) {
    const isAnnasAlone = operation.allow.includes('user');
    for (const [name, caller] of Object.entries(callers)) {
      if (!isNamed(operation, caller) || (isAnnasAlone && caller.grants.includes('user') && name !== 'anna')) continue;
      expect([401, 403], `${nameOf(operation)} as ${name}`).not.toContain((await attempt(operation, caller)).status);
    }
  }
});
