import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { docBlocks } from '../support/doc-blocks.ts';
import { course } from '../support/fixtures.ts';
import { roomySite } from '../support/running.ts';
import { until } from '../support/wait.ts';
import { COMPOSE, startDocker } from './docker.ts';

let engine;
beforeAll(async () => {
  engine = await startDocker();
});
afterAll(() => engine?.stop());

describe('Compose', () => {
  let env;
  let token;
  const compose = (...args) => engine.inside([COMPOSE, ...args], env);
  const cli = (...args) => compose('run', '--rm', '--no-deps', '-T', 'cli', ...args);
  const up = () =>
    compose('up', '--no-build', '--detach', '--wait').catch(async (cause) => {
      throw new Error(await compose('logs', '--tail', '8'), { cause });
    });
  const curl = (path, body = undefined) =>
    engine.inside([
      ...['curl', '-sS', '--noproxy', '*', '-H', `Authorization: Bearer ${token}`, `http://127.0.0.1:8640${path}`],
      ...(body ? ['-d', JSON.stringify(body)] : []),
    ]);
  const api = async (...args) => JSON.parse(await curl(...args));

  async function runJob(job) {
    const { id } = await api('/v1/jobs', { user: 'ada', account: 'lab_jobs', ...job });
    await until('the job has ended', async () => (await api(`/v1/jobs/${id}`)).endedAt);
    return { ...(await api(`/v1/jobs/${id}`)), output: await curl(`/v1/jobs/${id}/output`) };
  }

  beforeAll(async () => {
    const files = join(engine.dir, 'files');
    mkdirSync(files);
    writeFileSync(join(files, 'site.yaml'), stringify(roomySite()));
    env = { BURSAR_FILES: files };
    const setUp = docBlocks('deployment.md', 'sh compose', { 'docker compose': COMPOSE });
    token = (await engine.inside(['sh', '-ec', setUp.join('')], env)).trim().split('\n').at(-1);
    await api('/v1/courses', course('lab', { students: ['ada'] }));
  });
  afterAll(() => compose('down', '--timeout', '1'));

  test('six services are healthy, on Node 26, and only the gateway is published', async () => {
    const containers = (await compose('ps', '--format', 'json'))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const published = containers.flatMap(({ Service, Publishers }) =>
      (Publishers ?? [])
        .filter((port) => port.PublishedPort)
        .map((port) => `${Service} ${port.URL}:${port.PublishedPort}`),
    );
    expect(containers.map(({ Health }) => Health)).toEqual(Array(6).fill('healthy'));
    expect(published).toEqual(['gateway 127.0.0.1:8640']);
    expect(await compose('exec', '-T', 'gateway', 'node', '--version')).toMatch(/^v26\./);
    expect(await curl('/')).toContain('<html');
  });

  test('the gateway can read one secret only', async () => {
    const readable = await compose('exec', '-T', 'gateway', 'find', '/run/bursar', '-type', 'f', '-readable');
    expect(readable).toBe('/run/bursar/service.secret\n');
  });

  test("a student's job is confined, and neither the secrets nor the servers are open to it", async () => {
    const script = `id -un; df --output=size -BMB /tmp | tail -1; find /run/bursar -type f -readable
      psql -w -h postgres -U bursar -c select 2>&1 | grep -o 'no password supplied'
      exec 3<>/dev/tcp/redis/6379; echo ping >&3; head -c 7 <&3`;
    const { output } = await runJob({ script, resources: { tmp: '100MB' } });
    expect(output).toMatch(/^ada\n +(9\d|100)MB\nno password supplied\n-NOAUTH$/);
    const greedy = { script: 'dd if=/dev/zero of=/dev/null bs=200M count=1', resources: { memory: '64MB' } };
    expect((await runJob(greedy)).state).toBe('out_of_memory');
  });

  test('files and secrets outlive the containers, and a backup brings the data back', async () => {
    await runJob({ script: 'echo kept >thesis' });
    await cli('backup', 'night.dump');
    await api('/v1/courses', course('later'));
    await compose('down', '--timeout', '5');
    await compose('run', '--rm', '-T', 'cli', 'restore', '--replace', 'night.dump');
    await up();

    expect((await runJob({ command: ['cat', 'thesis'] })).output).toBe('kept\n');
    expect(await api('/v1/courses/later')).toMatchObject({ status: 404 });
  });
});

test('the main path passes with Postgres and Redis from testcontainers', async () => {
  const vitest = ['node_modules/.bin/vitest', 'run', '--project', 'system', 'main-path', '-t', 'a course becomes'];
  const printed = await engine.inside(vitest, {
    NO_COLOR: '1',
    BURSAR_TEST_CONTAINERS: '1',
    BURSAR_TEST_POSTGRES_IMAGE: 'postgres:17',
    BURSAR_TEST_REDIS_IMAGE: 'redis:7',
    TESTCONTAINERS_RYUK_DISABLED: 'true',
    TESTCONTAINERS_HOST_OVERRIDE: '127.0.0.1',
  });
  expect(printed).toMatch(/Tests +1 passed/);
  const started = await engine.docker(
    'events',
    '--since=1h',
    '--until=0s',
    '--filter=label=org.testcontainers',
    '--filter=event=start',
    '--format={{.From}}',
  );
  expect(started.trim().split('\n').sort()).toEqual(['postgres:17', 'redis:7']);
});
