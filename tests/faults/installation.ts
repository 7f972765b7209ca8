import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { apiClient } from '../support/api.ts';
import { BURSAR, removeTree, scratchDir, startBursar } from '../support/bursar.ts';
import { freePort } from '../support/ports.ts';
import { until } from '../support/wait.ts';

const BACKENDS = ['accounts', 'scheduler', 'storage'];

/** One more `bursar serve NAME`, restarted whenever it dies. */
function startReplica(name, env) {
  let child;
  let isStopping = false;
  const start = () => {
    child = spawn(BURSAR[0], [BURSAR[1], 'serve', name], { env, stdio: 'ignore' });
    child.once('exit', () => isStopping || start());
  };
  start();
  return {
    pid: () => child.pid,
    async stop() {
      isStopping = true;
      if (child.kill()) await once(child, 'exit');
    },
  };
}

/** Bursar on a small disk of its own, which can be filled, with one or two of each service. */
export async function startInstallation({ site, hasReplicas }) {
  const base = scratchDir();
  const [dir, witnessDir] = [join(base, 'disk'), join(base, 'witness')];
  for (const path of [dir, witnessDir]) mkdirSync(path);
  chmodSync(base, 0o755);
  chmodSync(witnessDir, 0o1777);
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=600m,mode=755', 'tmpfs', dir]);

  const socketOf = (name) => join(dir, 'sockets', `${name}.sock`);
  const addresses = hasReplicas
    ? BACKENDS.map((name) => [`BURSAR_${name.toUpperCase()}_URL`, `${socketOf(name)},${socketOf(`${name}2`)}`])
    : [];
  const env = Object.fromEntries(addresses);
  const bursar = await startBursar({ site, dir, env });
  const gateways = [bursar.admin];
  const pids = Object.fromEntries(
    ['gateway', ...BACKENDS, 'postgres', 'redis'].map((name) => [name, () => bursar.pidOf(name)]),
  );

  const replicas = [];
  if (hasReplicas) {
    const secondGateway = `http://127.0.0.1:${await freePort()}`;
    for (const name of [...BACKENDS, 'gateway']) {
      const replica = startReplica(name, {
        ...process.env,
        ...env,
        BURSAR_DIR: dir,
        BURSAR_SECRET: readFileSync(join(dir, 'service.secret'), 'utf8').trim(),
        BURSAR_DATABASE_URL: bursar.databaseUrl,
        BURSAR_REDIS_URL: bursar.redisUrl,
        BURSAR_LISTEN: name === 'gateway' ? secondGateway : socketOf(`${name}2`),
      });
      replicas.push(replica);
      pids[`second ${name}`] = replica.pid;
    }
    gateways.push(apiClient(secondGateway, bursar.admin.token));
  }
  const ready = () => Promise.all(gateways.map((api) => until('Bursar is ready', () => api.get('/readyz'), 90_000)));
  await ready();

  return {
    ...bursar,
    witnessDir,
    gateways,
    pids,
    ready,
    async stop() {
      await bursar.cancelUnfinished().catch(() => {});
      await Promise.all(replicas.map((replica) => replica.stop()));
      await bursar.stop();
      if (process.env.BURSAR_TEST_KEEP) return;
      execFileSync('umount', ['--lazy', dir]);
      removeTree(base);
    },
  };
}
