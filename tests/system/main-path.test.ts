import { afterAll, beforeAll, expect, test } from 'vitest';
import { startBursar } from '../support/bursar.ts';
import { course, smallSite } from '../support/fixtures.ts';
import { walkMainPath } from '../support/main-path.ts';
import { jobWhen } from '../support/wait.ts';

let bursar;
beforeAll(async () => {
  bursar = await startBursar({ site: smallSite() });
});
afterAll(() => bursar?.stop());

test('a course becomes budgets, folders and jobs, and a notebook preempts a batch job', () => walkMainPath(bursar));

test('200 submits at once against a budget that pays for 10 accept exactly 10', async () => {
  await bursar.admin.post(
    '/v1/courses',
    course('rush', { budget: '10h', jobTypes: { cpu: {} }, students: ['rusher'] }),
  );
  const job = { user: 'rusher', account: 'rush', command: ['sleep', '600'], timeLimit: '1h' };
  const answers = await Promise.all(Array.from({ length: 200 }, () => bursar.admin.call('POST', '/v1/jobs', job)));

  expect(answers.filter(({ status }) => status === 201)).toHaveLength(10);
  expect(answers.filter(({ body }) => body.code === 'budget_exhausted')).toHaveLength(190);
  expect((await bursar.admin.get('/v1/users/rusher/budgets')).items).toMatchObject([
    { heldSeconds: 36_000, remainingSeconds: 0 },
  ]);
  await bursar.cancelUnfinished();
});

test('a malformed definition is refused with the path of each wrong field, and leaves nothing behind', async () => {
  const malformed = course('broken', { budget: 'lots', jobTypes: { jobz: {} }, studnets: [], tas: ['newcomer', 7] });
  const { status, headers, body } = await bursar.admin.call('POST', '/v1/courses', malformed);

  expect(status).toBe(400);
  expect(headers.get('content-type')).toContain('application/problem+json');
  expect(body.errors.map(({ path }) => path).sort()).toEqual(['budget', 'jobTypes.jobz', 'studnets', 'tas[1]']);
  expect(body.detail).toContain('the nearest known key is students');
  expect((await bursar.admin.call('GET', '/v1/courses/broken')).status).toBe(404);
  expect(await bursar.sql("select from accounts.person where login = 'newcomer'")).toEqual([]);
});

test('one request id follows the work through every service', async () => {
  const headers = { 'x-request-id': 'follow-me' };
  await bursar.admin.post('/v1/courses', course('traced', { students: ['tracer'] }), headers);
  for (const service of ['gateway', 'accounts', 'scheduler', 'storage']) {
    await expect.poll(() => bursar.logOf(service)).toContain('"requestId":"follow-me"');
  }
});

test('courses and running jobs outlive a restart', async () => {
  await bursar.admin.post('/v1/courses', course('kept', { students: ['keeper'] }));
  const { id } = await bursar.admin.post('/v1/jobs', {
    user: 'keeper',
    account: 'kept_jobs',
    command: ['sleep', '600'],
  });
  await jobWhen(bursar.admin, id, 'running');

  expect(await bursar.halt()).toBe(0);
  await bursar.resume();

  await bursar.admin.delete(`/v1/jobs/${id}`);
  expect((await jobWhen(bursar.admin, id, 'cancelled')).runs).toMatchObject([{ outcome: 'cancelled' }]);
});
