import { afterAll, beforeAll, expect, test } from 'vitest';
import { startBursar } from '../support/bursar.ts';
import { course, smallSite } from '../support/fixtures.ts';
import { until } from '../support/wait.ts';

let bursar;
beforeAll(async () => {
  bursar = await startBursar({ site: smallSite() });
});
afterAll(() => bursar?.stop());

test('an event that keeps failing is visible, blocks no other, and can be retried', async () => {
  const { admin } = bursar;
  const accountsOf = async (login) => (await admin.get(`/v1/users/${login}/budgets`)).items.length;
  await bursar.sql("alter table scheduler.course add constraint poison check (tag <> 'stuck')");

  const stuck = admin.call('POST', '/v1/courses', course('stuck', { students: ['anna'] }));
  const event = await until('the event has failed', async () =>
    (await admin.get('/v1/events')).items.find(({ failedAt }) => failedAt),
  );
  expect(event).toMatchObject({
    source: 'accounts',
    destination: 'scheduler',
    error: expect.stringContaining('poison'),
  });
  expect((await stuck).status).toBe(202);
  expect(await admin.get('/metrics/accounts')).toMatch(/^bursar_events_failed 1$/m);

  expect((await admin.call('POST', '/v1/courses', course('fine', { students: ['ben'] }))).status).toBe(201);
  expect([await accountsOf('anna'), await accountsOf('ben')]).toEqual([0, 2]);

  await bursar.sql('alter table scheduler.course drop constraint poison');
  await admin.post(`/v1/events/accounts/${event.id}/retry`);
  await expect.poll(() => accountsOf('anna')).toBe(2);
  await expect.poll(async () => (await admin.get('/v1/events')).items).toEqual([]);
});

test("one student's flood through a shared spawner is refused with Retry-After, and the class is still served", async () => {
  await bursar.admin.post('/v1/courses', course('crowd', { students: ['flooder', 'classmate'] }));
  const spawner = await bursar.as('spawner');
  const check = (login) => spawner.call('GET', `/v1/users/${login}/budgets`);

  process.kill(bursar.pidOf('scheduler'), 'SIGSTOP');
  const flood = Array.from({ length: 300 }, () => check('flooder'));
  const firstAnswer = await Promise.race(flood);
  const classmate = check('classmate');
  process.kill(bursar.pidOf('scheduler'), 'SIGCONT');

  expect(firstAnswer).toMatchObject({ status: 429, body: { code: 'too_many_requests' } });
  expect(firstAnswer.headers.get('retry-after')).toBe('1');
  expect((await classmate).status).toBe(200);
  expect((await Promise.all(flood)).filter(({ status }) => status === 200).length).toBeGreaterThanOrEqual(264);
});
