import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { stringify } from 'yaml';
import { apiClient } from './api.ts';
import { startContainersIfAsked } from './containers.ts';
import { until } from './wait.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BURSAR = [process.execPath, join(ROOT, 'bin/bursar.js')];
export const isRoot = process.getuid() === 0;

/** Under /tmp itself: socket paths must be short, and students' jobs must be able to reach their homes. */
export const scratchDir = () => mkdtempSync('/tmp/bursar-test-');

/** Node's own rmSync fails on the very deep trees that some tests make. */
export const removeTree = (path) => spawnSync('rm', ['-rf', '--one-file-system', path]);

/** Runs the real `bursar up` in a fresh directory, on a free port. */
export async function startBursar({
  site = undefined,
  env = {},
  args = [],
  command = BURSAR,
  dir = scratchDir(),
} = {}) {
  const containers = await startContainersIfAsked();
  const fullEnv = { ...process.env, ...containers.env, ...env };
  let child: ReturnType<typeof spawn>;
  let output = '';

  async function launch(extraArgs) {
    const [program, ...rest] = command;
    output = '';
    child = spawn(program, [...rest, 'up', '--dir', dir, ...extraArgs], { env: fullEnv });
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
    const address = () => output.match(/running at (\S+)/)?.[1];
    await until('Bursar is up', () => address() || child.exitCode !== null, 110_000);
    if (!address()) throw new Error(`bursar up failed:\n${output}`);
    return address();
  }

  async function halt(signal = 'SIGTERM') {
    if (child.exitCode === null && child.signalCode === null) {
      child.kill(signal);
      await once(child, 'exit');
    }
    return child.exitCode;
  }

  if (site) writeFileSync(join(dir, 'site.yaml'), typeof site === 'string' ? site : stringify(site));
  const url = await launch(['--port', '0', ...(site ? ['--site', join(dir, 'site.yaml')] : []), ...args]);
  const admin = apiClient(url, readFileSync(join(dir, 'admin.token'), 'utf8').trim());
  const databaseUrl = fullEnv.BURSAR_DATABASE_URL ?? `postgresql://bursar@/postgres?host=${dir}/sockets`;
  const pidOf = (name) => Number(readFileSync(join(dir, 'run', `${name}.pid`), 'utf8'));
  const ready = () => until('Bursar is ready', async () => (await admin.call('GET', '/readyz')).status === 200);

  /** Jobs outlive Bursar by design, so a test has to end its own. */
  async function cancelUnfinished() {
    await until('no job is left', async () => {
      const { items } = await admin.get('/v1/jobs?state=waiting&state=running&limit=1000');
      await Promise.all(items.map(({ id }) => admin.call('DELETE', `/v1/jobs/${id}`)));
      return items.length === 0;
    });
  }

  return {
    dir,
    url,
    admin,
    databaseUrl,
    redisUrl: fullEnv.BURSAR_REDIS_URL ?? join(dir, 'sockets/redis.sock'),
    pidOf,
    ready,
    cancelUnfinished,
    output: () => output,
    logOf: (name) => readFileSync(join(dir, 'log', `${name}.log`), 'utf8'),

    /** A client with a new token of this role. */
    as: async (role, user = undefined) => apiClient(url, (await admin.post('/v1/tokens', { role, user })).token),

    /** Kills one process, and waits until its replacement is ready. */
    async crash(name) {
      const pid = pidOf(name);
      process.kill(pid, 'SIGKILL');
      await until(`${name} is restarted`, () => pidOf(name) !== pid);
      await ready();
    },

    /** Stops Bursar and keeps its directory, until `resume`. */
    halt,
    resume: () => launch(['--port', new URL(url).port]),

    /** For what the API cannot show or arrange. Tables are named with their schema: `scheduler.job`. */
    async sql(text, values = []) {
      const client = new pg.Client({ connectionString: databaseUrl }).on('error', () => {});
      await client.connect();
      return (await client.query(text, values).finally(() => client.end())).rows;
    },

    async stop() {
      try {
        if (child.exitCode === null && child.signalCode === null) await cancelUnfinished();
      } finally {
        await halt();
        await containers.stop();
        if (!process.env.BURSAR_TEST_KEEP) removeTree(dir);
      }
    },
  };
}
