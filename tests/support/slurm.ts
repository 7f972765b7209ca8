import { execFileSync, spawn } from 'node:child_process';
import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { readSite } from '#policy/site.ts';
import { BURSAR, removeTree, scratchDir } from './bursar.ts';
import { run as runToEnd } from './cli.ts';
import { hostUsers } from './slurm-users.ts';
import { until } from './wait.ts';

const HOST = hostname().split('.')[0];
const SRUN_PORTS = 30;

const isFree = (port) =>
  new Promise((resolve) => {
    const server = createServer().once('error', () => resolve(false));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });

/** Consecutive ports below the range from which the kernel hands them to others. */
async function freePorts(count) {
  const first = randomInt(10_000, 30_000);
  const ports = Array.from({ length: count }, (_, index) => first + index);
  return (await Promise.all(ports.map(isFree))).every(Boolean) ? ports : freePorts(count);
}

/** Writes what a cluster needs apart from Bursar. Its GPUs are null devices and it has no cgroups. */
function configure(dir, ports, nodes) {
  const write = (name, lines, mode = 0o644) => writeFileSync(join(dir, name), `${lines.join('\n')}\n`, { mode });
  const give = (user, name) => execFileSync('chown', ['-R', `${user}:`, join(dir, name)]);
  const password = randomBytes(16).toString('hex');
  for (const name of ['etc', 'log', 'dev', 'munge', 'state', 'db', ...nodes.map((node) => `spool/${node.name}`)]) {
    mkdirSync(join(dir, name), { recursive: true });
  }
  for (const key of ['munge/key', 'state/jwt.key']) writeFileSync(join(dir, key), randomBytes(32), { mode: 0o600 });

  const shared = [
    'SlurmUser=slurm',
    `AuthInfo=socket=${dir}/munge/socket`,
    'AuthAltTypes=auth/jwt',
    `AuthAltParameters=jwt_key=${dir}/state/jwt.key`,
    'CommunicationParameters=NoInAddrAny,NoCtldInAddrAny',
  ];
  const database = `StorageType=accounting_storage/mysql StorageHost=127.0.0.1 StoragePort=${ports.db} StorageUser=slurm`;
  const dbd = `DbdHost=${HOST} DbdPort=${ports.dbd} PidFile=${dir}/state/dbd.pid StoragePass=${password} ${database}`;
  write('etc/slurmdbd.conf', [...shared, ...dbd.split(' ')], 0o600);
  write('db/init.sql', [`grant all on slurm_acct_db.* to slurm@'127.0.0.1' identified by '${password}';`], 0o600);
  write('etc/cgroup.conf', ['CgroupPlugin=cgroup/v1']);

  const gpusOf = (node) => (node.sharedGpu ? 0 : node.gpus);
  const devices = nodes.flatMap((node) =>
    Array.from({ length: gpusOf(node) }, (_, index) => ({ node, path: join(dir, 'dev', `${node.name}-gpu${index}`) })),
  );
  for (const { path } of devices) execFileSync('mknod', [path, 'c', '1', '3']);
  write(
    'etc/gres.conf',
    devices.map(({ node, path }) => `NodeName=${node.name} Name=gpu Type=${node.gpuModel ?? 'any'} File=${path}`),
  );
  for (const [user, name] of [
    ['munge', 'munge'],
    ['mysql', 'db'],
    ['slurm', 'state'],
    ['slurm', 'etc/slurmdbd.conf'],
  ]) {
    give(user, name);
  }

  const nodeLine = (node, index) =>
    `NodeName=${node.name} NodeHostname=${HOST} NodeAddr=127.0.0.1 Port=${ports.nodes[index]} CPUs=${node.cpus} ` +
    `RealMemory=${Math.floor(node.memoryBytes / 2 ** 20)}` +
    (gpusOf(node) > 0 ? ` Gres=gpu:${node.gpuModel ?? 'any'}:${node.gpus}` : '');
  return [
    ...shared,
    'ClusterName=test',
    `SlurmctldHost=${HOST}(127.0.0.1)`,
    `SlurmctldPort=${ports.ctld}`,
    `SlurmctldPidFile=${dir}/state/ctld.pid`,
    `StateSaveLocation=${dir}/state`,
    `SlurmdSpoolDir=${dir}/spool/%n`,
    `SlurmdPidFile=${dir}/spool/%n.pid`,
    `SlurmdLogFile=${dir}/log/%n-steps.log`,
    'SlurmdParameters=config_overrides',
    `SrunPortRange=${ports.srun}-${ports.srun + SRUN_PORTS - 1}`,
    `AccountingStorageHost=${HOST}`,
    `AccountingStoragePort=${ports.dbd}`,
    `AccountingStoragePass=${dir}/munge/socket`,
    'JobAcctGatherType=jobacct_gather/linux',
    'ProctrackType=proctrack/linuxproc',
    'TaskPlugin=task/none',
    'MailProg=/bin/true',
    'ReturnToService=2',
    'GresTypes=gpu',
    ...nodes.map(nodeLine),
  ];
}

/**
 * Starts a private Slurm cluster on loopback, set up from what `bursar slurm config` and `bursar slurm hook` print.
 * Its nodes are the site file's unless `nodes` lists others. A line in `conf` overrides an earlier one with its key.
 * Start Bursar on it with `startBursar({ site: cluster.site, env: cluster.env })`. It needs root.
 */
export async function startSlurm({ site: given, nodes = undefined, conf = [], rest = false }) {
  const dir = scratchDir();
  chmodSync(dir, 0o755);
  const site = { ...given, engine: 'slurm', slurm: { hookTable: join(dir, 'hook-table'), ...given.slurm } };
  const allNodes = nodes ?? [...readSite(site).pools.values()].flatMap((pool) => pool.nodes);
  const [db, dbd, ctld, restd, srun, ...more] = await freePorts(4 + SRUN_PORTS + allNodes.length);
  const env = { SLURM_CONF: join(dir, 'etc/slurm.conf') };
  const fullEnv = { PATH: `${process.env.PATH}:/usr/sbin`, ...env };
  const users = hostUsers(join(dir, 'home'));
  const daemons = new Map();

  async function attempt(program, args, options = {}) {
    const answer = await runToEnd([program, ...args], { env: fullEnv, ...options });
    return { ...answer, stdout: answer.stdout.trim() };
  }

  /** Runs a command as root, and gives its output. */
  async function run(program, ...args) {
    const { code, stdout, stderr } = await attempt(program, args);
    if (code !== 0) throw new Error(`${program} ${args.join(' ')}: ${stderr}${stdout}`);
    return stdout;
  }

  const asUser = (login) => [
    `--reuid=${login}`,
    `--regid=${execFileSync('id', ['-g', login])}`.trim(),
    '--init-groups',
  ];
  const succeeds = (...command) => until(command.join(' '), () => run(...command).then(() => true), 90_000);

  function launch(name, user, command, extraEnv = {}) {
    const log = openSync(join(dir, 'log', `${name}.log`), 'a');
    const options = { env: { ...fullEnv, ...extraEnv }, cwd: dir, stdio: ['ignore', log, log] };
    daemons.set(name, spawn('setpriv', [...asUser(user), '--pdeathsig=TERM', ...command], options));
  }

  async function halt(name) {
    const daemon = daemons.get(name);
    daemons.delete(name);
    if (daemon?.exitCode !== null || daemon.signalCode !== null) return;
    daemon.kill();
    const impatience = setTimeout(() => daemon.kill('SIGKILL'), 10_000);
    await once(daemon, 'exit');
    clearTimeout(impatience);
  }

  /** Starts `slurmdbd` or `slurmctld`, and waits until it answers. */
  async function resume(name) {
    launch(name, 'slurm', [name, '-D']);
    await (name === 'slurmdbd' ? succeeds('sacctmgr', '-n', 'list', 'cluster') : succeeds('sinfo'));
  }

  async function startRest() {
    const url = `http://127.0.0.1:${restd}`;
    launch('slurmrestd', 'nobody', ['slurmrestd', '-a', 'rest_auth/jwt', `127.0.0.1:${restd}`], {
      SLURM_JWT: 'daemon',
    });
    const token = (await run('scontrol', 'token', 'lifespan=86400')).replace('SLURM_JWT=', '');
    const headers = { 'x-slurm-user-name': 'root', 'x-slurm-user-token': token };
    await until('slurmrestd answers', async () => (await fetch(`${url}/openapi/v3`, { headers })).ok);
    return { url, token };
  }

  async function start() {
    const siteFile = join(dir, 'site.yaml');
    writeFileSync(siteFile, stringify(site));
    const [config, hook] = await Promise.all(
      ['config', 'hook'].map((what) => run(...BURSAR, 'slurm', what, '--site', siteFile)),
    );
    const base = configure(dir, { db, dbd, ctld, srun, nodes: more.slice(SRUN_PORTS - 1) }, allNodes);
    writeFileSync(env.SLURM_CONF, [...base, config, ...conf, ''].join('\n'));
    writeFileSync(join(dir, 'etc/job_submit.lua'), hook);

    const munge = ['socket', 'key-file', 'pid-file', 'seed-file'].map(
      (key) => `--${key}=${dir}/munge/${key.split('-')[0]}`,
    );
    launch('munged', 'munge', ['munged', '--foreground', '--force', ...munge]);
    const data = ['--no-defaults', `--datadir=${dir}/db/data`, `--tmpdir=${dir}/db`, '--innodb-log-file-size=16M'];
    await run('mariadb-install-db', ...data, '--user=mysql', '--skip-test-db');
    const server = [`--socket=${dir}/db/socket`, '--bind-address=127.0.0.1', `--port=${db}`, '--skip-name-resolve'];
    launch('mariadb', 'mysql', ['mariadbd', ...data, ...server, `--init-file=${dir}/db/init.sql`]);
    await succeeds('mariadb', '--no-defaults', `--socket=${dir}/db/socket`, '-e', 'select 1');
    await resume('slurmdbd');
    await run(...config.match(/^# +(sacctmgr .*)$/m)[1].split(' '));
    await resume('slurmctld');
    for (const { name } of allNodes) launch(name, 'root', ['slurmd', '-D', '-N', name]);
    await until('every node is idle', async () => (await run('sinfo', '-h', '-o', '%t')) === 'idle', 90_000);
    return rest ? startRest() : undefined;
  }

  async function stop() {
    try {
      if (daemons.has('slurmctld')) {
        await until('no job is left', async () => {
          const ids = (await run('squeue', '-h', '-o', '%F')).split('\n').filter(Boolean);
          if (ids.length > 0) await attempt('scancel', ids);
          return ids.length === 0;
        });
      }
    } finally {
      for (const name of [...daemons.keys()].reverse()) await halt(name);
      await users.remove();
      if (!process.env.BURSAR_TEST_KEEP) removeTree(dir);
    }
  }

  const restApi = await start().catch(async (error) => {
    const logs = await attempt('sh', ['-c', `tail -n 8 ${dir}/log/*`]);
    await halt('slurmctld');
    await stop();
    throw new Error(`The Slurm cluster did not start:\n${logs.stdout}`, { cause: error });
  });

  return {
    dir,
    site,
    env,
    /** slurmrestd's `url`, and root's `token`, if `rest` was asked for. */
    rest: restApi,
    users,
    run,
    /** Runs a command as a student would, in their home. It may fail: the answer has `code`, `stdout` and `stderr`. */
    as: (login, ...command) => attempt('setpriv', [...asUser(login), ...command], { cwd: users.homeOf(login) }),
    halt,
    resume,
    stop,
  };
}
