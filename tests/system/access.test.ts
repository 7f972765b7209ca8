import { afterAll, beforeAll, expect, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { startBursar } from '../support/bursar.ts';
import { course, smallSite } from '../support/fixtures.ts';

let bursar;
let operations;
beforeAll(async () => {
  bursar = await startBursar({ site: smallSite() });
  await bursar.admin.post('/v1/courses', course('aml', { tas: ['hta'], students: ['anna', 'ben'] }));
  const { paths } = await bursar.admin.get('/openapi.json');
  operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { 'x-allow': allow }]) => ({ method: method.toUpperCase(), path, allow })),
  );
});
afterAll(() => bursar?.stop());

test('every operation refuses each role that its rule does not name', async () => {
  const callers = [
    { grants: [], api: apiClient(bursar.url, undefined), refusal: 401 },
    { grants: ['provisioner'], api: await bursar.as('provisioner'), refusal: 403 },
    { grants: ['spawner'], api: await bursar.as('spawner'), refusal: 403 },
    { grants: ['monitor'], api: await bursar.as('monitor'), refusal: 403 },
    { grants: ['user'], api: await bursar.as('user', 'ben'), refusal: 403 },
    { grants: ['user', 'self'], api: await bursar.as('user', 'anna'), refusal: 403 },
    { grants: ['user', 'ta'], api: await bursar.as('user', 'hta'), refusal: 403 },
  ];
  for (const { method, path, allow } of operations) {
    expect(allow, `${method} ${path} has no access rule`).toBeDefined();
    const url = path
      .replace('{login}', 'anna')
      .replace('{tag}', 'aml')
      .replace(/\{\w+\}/g, '1');
    for (const { grants, api, refusal } of callers) {
      if (allow === 'public' || grants.some((grant) => allow.includes(grant))) continue;
      expect((await api.call(method, url)).status, `${method} ${path} as ${grants}`).toBe(refusal);
    }
  }
});
