import * as fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startBursar } from '../support/bursar.ts';
import { course, smallSite } from '../support/fixtures.ts';
import { oddText, oddValueFor } from '../support/odd-input.ts';
import { publicOperations } from '../support/operations.ts';

const SEED = Number(process.env.BURSAR_TEST_SEED ?? 1);
const TRIES = Number(process.env.BURSAR_TEST_TRIES ?? 30);
const jobTypes = { jobs: {}, cpu: {} };

let bursar;
beforeAll(async () => {
  bursar = await startBursar({ site: smallSite() });
  const people = { tas: ['hta'], teams: { members: { owls: ['anna', 'ben'] } } };
  await bursar.admin.post('/v1/courses', course('aml', { jobTypes, reserve: '10h', ...people }));
  await bursar.admin.post('/v1/jobs', { user: 'anna', account: 'aml_cpu', command: ['true'] });
});
afterAll(() => bursar?.stop());

const escaped = (value) =>
  encodeURIComponent(Buffer.from(typeof value === 'string' ? value : JSON.stringify(value)).toString());
const REAL = { tag: 'aml', login: 'anna', id: '1' };

function requestsFor({ path, parameters = [], requestBody }) {
  const fields = (place, arbitraryOf) =>
    fc.record(
      Object.fromEntries(parameters.filter((each) => each.in === place).map((each) => [each.name, arbitraryOf(each)])),
    );
  const schema = requestBody?.content['application/json']?.schema;
  const noise = fc.oneof(oddText, fc.uint8Array({ maxLength: 40 }));
  return fc
    .record({
      params: fields('path', ({ name }) =>
        REAL[name] ? fc.oneof(oddText, fc.constant(REAL[name]), fc.constant(REAL[name])) : oddText,
      ),
      query: fields('query', (each) =>
        each.required ? oddValueFor(each.schema) : fc.option(oddValueFor(each.schema), { freq: 2 }),
      ),
      body: schema
        ? fc.oneof({ arbitrary: oddValueFor(schema), weight: 9 }, { arbitrary: noise, weight: 1 })
        : requestBody
          ? noise
          : fc.constant(undefined),
    })
    .map(({ params, query, body }) => {
      // A site that passed would replace the one that the other operations are tried on.
      const given = Object.entries({ ...query, ...(path === '/v1/site' && requestBody && { dryRun: true }) });
      const search = given.flatMap(([name, value]) => [value ?? []].flat().map((each) => `${name}=${escaped(each)}`));
      return { url: `${path.replace(/\{(\w+)\}/g, (_, name) => escaped(params[name]))}?${search.join('&')}`, body };
    });
}

test('no operation answers malformed or odd input with a server error', { timeout: 600_000 }, async () => {
  const callers = [bursar.admin, await bursar.as('user', 'hta'), bursar.admin];
  const failures = [];
  // Removals last, so that the others still find something to work on.
  const operations = (await publicOperations(bursar)).sort(
    (a, b) => Number(a.method === 'DELETE') - Number(b.method === 'DELETE'),
  );
  for (const operation of operations) {
    const requests = await fc.sample(requestsFor(operation), { seed: SEED, numRuns: TRIES });
    for (const [index, { url, body }] of requests.entries()) {
      const { status } = await callers[index % callers.length].call(operation.method, url, body);
      if (status >= 500) failures.push(`${status} ${operation.method} ${url} ${JSON.stringify(body)}`.slice(0, 400));
    }
  }
  expect(failures, `seed ${SEED}`).toEqual([]);
  const crashes = ['gateway', 'accounts', 'scheduler', 'storage'].flatMap(
    (name) => bursar.logOf(name).match(/.*"level":"error".*/g) ?? [],
  );
  expect(crashes.slice(0, 3)).toEqual([]);
  expect(bursar.output()).not.toContain('is being restarted');
});
