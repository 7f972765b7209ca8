import { afterAll, beforeAll, expect, test } from 'vitest';
import { startBursar } from '../support/bursar.ts';
import { course, smallSite } from '../support/fixtures.ts';
import { jobWhen } from '../support/wait.ts';

let bursar;
beforeAll(async () => {
  bursar = await startBursar({ site: smallSite() });
  await bursar.admin.post('/v1/courses', course('aml', { students: ['anna'] }));
});
afterAll(() => bursar?.stop());

/** Frozen rather than killed, since `bursar up` would restart it at once. */
async function whileDown(name, work) {
  const pid = bursar.pidOf(name);
  process.kill(pid, 'SIGSTOP');
  try {
    await work();
  } finally {
    await bursar.crash(name);
  }
}

test.each(['redis', 'storage'])(
  'budgets are checked and jobs run while %s is down, and a course catches up',
  async (name) => {
    const [tag, newcomer] = [`late-${name}`, `new-${name}`];
    const anna = await bursar.as('user', 'anna');
    await whileDown(name, async () => {
      expect((await anna.get('/v1/users/anna/budgets')).items[0].canStart).toBe(true);
      const { id } = await anna.post('/v1/jobs', { account: 'aml_jobs', command: ['true'] });
      await jobWhen(anna, id, 'completed');
      expect((await bursar.admin.call('POST', '/v1/courses', course(tag, { students: [newcomer] }))).status).toBe(202);
    });

    const { admin } = bursar;
    await expect.poll(async () => (await admin.get('/v1/events')).items, { timeout: 60_000 }).toEqual([]);
    const { id } = await admin.post('/v1/jobs', { user: newcomer, account: `${tag}_jobs`, command: ['true'] });
    await jobWhen(admin, id, 'completed');
  },
);

test('a stuck service fills up and is then refused with 503 and Retry-After', async () => {
  let answers;
  await whileDown('storage', async () => {
    answers = Array.from({ length: 1010 }, () => bursar.admin.call('GET', '/v1/users/anna/storage'));
    const first = await Promise.race(answers);
    expect([first.status, first.headers.get('retry-after')]).toEqual([503, '1']);
    expect((await bursar.admin.call('GET', '/v1/users/anna/budgets')).status).toBe(200);
  });
  await Promise.all(answers);
});
