import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { ROOT, scratchDir, startBursar } from '../support/bursar.ts';
import { jobWhen } from '../support/wait.ts';

const FORMATS = join(ROOT, 'tests/stored-formats');
const formats = readdirSync(FORMATS).flatMap((name) => name.match(/^(\d+)\.sql$/)?.[1] ?? []);

// Only its Postgres is used, to hold each old database.
let host;
beforeAll(async () => {
  host = await startBursar();
});
afterAll(() => host?.stop());

test.each(formats)(
  'a database in stored format %s opens whole, and its waiting job runs',
  { timeout: 120_000 },
  async (format) => {
    const dir = scratchDir();
    const read = (ending) => readFileSync(join(FORMATS, `${format}.${ending}`), 'utf8').replaceAll('/BURSAR_DIR', dir);
    await host.sql(`create database format${format}`);
    const connectionString = host.databaseUrl.replace(/\/\w+(\?|$)/, `/format${format}$1`);
    const client = new pg.Client({ connectionString });
    await client.connect();
    await client.query(read('sql')).finally(() => client.end());

    const { admin, url, stop } = await startBursar({ dir, env: { BURSAR_DATABASE_URL: connectionString } });
    onTestFinished(stop, 60_000);
    const { taToken, answers } = JSON.parse(read('json'));
    for (const [path, answer] of Object.entries(answers)) expect(await admin.get(path), path).toMatchObject(answer);
    expect(await apiClient(url, taToken).get('/v1/me')).toMatchObject({ login: 'hta', taOf: [{ tag: 'aml' }] });

    // The database came without its files, so storage waits to be told that the empty volumes are meant.
    const { halts } = await admin.post('/v1/storage/checks');
    for (const { reason, area } of halts.filter((halt) => halt.reason === 'not_mounted')) {
      await admin.delete(`/v1/storage/halts/${reason}?area=${area}`);
    }
    await admin.post('/v1/nodes/gpu/resume');
    await jobWhen(admin, '3', 'completed');
    expect(await admin.get('/v1/jobs/3/output')).toBe('later\n');
  },
);
