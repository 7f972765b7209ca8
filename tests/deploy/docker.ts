import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ROOT, removeTree, scratchDir } from '../support/bursar.ts';
import { run } from '../support/cli.ts';
import { until } from '../support/wait.ts';
import { CACHE, removeCgroups } from './host.ts';

export const COMPOSE = join(CACHE, 'compose/bin/docker-compose');
const DOCKER = '/usr/bin/docker';
/** Each stand-in takes the name of the official image, so that nothing has to be told about it. */
const IMAGES = { node: 'node:26-trixie-slim', postgres: 'postgres:17', redis: 'redis:7' };

/**
 * A Docker engine in namespaces of its own, with stand-ins for the base images. Its bridge and firewall rules stay off
 * the host, and so do the ports that it publishes: reach those through `inside`.
 */
export async function startDocker() {
  if (!existsSync(join(CACHE, 'debian'))) throw new Error(`No Debian tree in ${CACHE}. Run .ci/install/deploy.sh.`);
  const dir = scratchDir();
  const env = { PATH: `${process.env.PATH}:/usr/sbin`, HOME: dir, DOCKER_HOST: `unix://${dir}/sock` };
  // A relative parent keeps the containers beneath the cgroup of this test.
  const cgroup = basename(dir);
  const script = `mount -t tmpfs run /run; ip link set lo up
    exec dockerd --data-root ${dir}/data --cgroup-parent ${cgroup} -H $DOCKER_HOST >${dir}/log 2>&1`;
  const namespaces = ['--net', '--pid', '--fork', '--kill-child', '--mount-proc'];
  const engine = spawn('setpriv', ['--pdeathsig=KILL', 'unshare', ...namespaces, 'sh', '-ec', script], {
    env,
    stdio: 'ignore',
  });
  const exited = once(engine, 'exit');

  const attempt = (command, moreEnv = {}) =>
    run(['nsenter', `--net=/proc/${engine.pid}/ns/net`, ...command], { cwd: ROOT, env: { ...env, ...moreEnv } });

  /** The output of a command that must succeed. */
  async function inside(command, moreEnv = {}) {
    const { code, stdout, stderr } = await attempt(command, moreEnv);
    if (code !== 0)
      throw new Error(`${command.join(' ')} ended with ${code}:\n${stdout.slice(-3000)}${stderr.slice(-3000)}`);
    return stdout;
  }
  const docker = (...args) => inside([DOCKER, ...args]);

  async function stop() {
    engine.kill('SIGKILL');
    await exited;
    await removeCgroups(cgroup);
    removeTree(dir);
  }

  try {
    await until('Docker answers', () => docker('info'), 120_000);
    await inside(['sh', '-c', `tar -C ${CACHE}/debian -c . | ${DOCKER} import - stand-in-debian`]);
    for (const [target, image] of Object.entries(IMAGES)) {
      await docker('build', '-f', 'tests/deploy/stand-ins.Dockerfile', '--target', target, '-t', image, 'tests/deploy');
    }
  } catch (error) {
    const log = readFileSync(join(dir, 'log'), 'utf8').slice(-2000);
    await stop();
    throw new Error(`Docker's log ends:\n${log}`, { cause: error });
  }
  return { dir, docker, inside, attempt, stop };
}
