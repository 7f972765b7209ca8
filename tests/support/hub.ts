import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT, removeTree, scratchDir } from './bursar.ts';
import { hubApi, hubSession } from './hub-client.ts';
import { until } from './wait.ts';

/** The conda environment that .ci/install/hub.sh makes. */
export const HUB_ENV = process.env.BURSAR_TEST_HUB_ENV ?? '/opt/bursar-hub';
export const hubProgram = (name) => join(HUB_ENV, 'bin', name);

/** Reserves the hub's addresses, for a test that must know its `url` before it starts. */
export async function hubAddresses() {
  const listeners = [0, 1, 2].map(() => createServer().listen(0, '127.0.0.1'));
  await Promise.all(listeners.map((listener) => once(listener, 'listening')));
  const [url, hubUrl, proxyApiUrl] = listeners.map((listener) => `http://127.0.0.1:${listener.address().port}`);
  for (const listener of listeners) listener.unref();
  const release = () => Promise.all(listeners.map((listener) => once(listener.close(), 'close')));
  return { url, hubUrl, proxyApiUrl, release };
}

/** Installs the spawner under `dir`, from a copy, since building writes beside the source. */
export async function installSpawner(dir) {
  cpSync(join(ROOT, 'infra/jupyterhub'), join(dir, 'source'), { recursive: true });
  const offline = ['--no-index', '--no-build-isolation', '--no-deps', '--no-cache-dir', '--disable-pip-version-check'];
  await promisify(execFile)(hubProgram('pip'), ['install', ...offline, '--target=packages', './source'], { cwd: dir });
}

const baseConfig = ({ url, hubUrl, proxyApiUrl }, token) => `
c.JupyterHub.bind_url = "${url}"
c.JupyterHub.hub_bind_url = "${hubUrl}"
c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allow_all = True
c.JupyterHub.cleanup_servers = False
c.JupyterHub.tornado_settings = {"slow_spawn_timeout": 1}
c.ConfigurableHTTPProxy.should_start = False
c.ConfigurableHTTPProxy.api_url = "${proxyApiUrl}"
c.JupyterHub.services = [{"name": "tests", "api_token": "${token}"}]
c.JupyterHub.load_roles = [{
    "name": "tests",
    "services": ["tests"],
    "scopes": ["admin:users", "admin:servers", "admin:server_state", "access:servers", "tokens"],
}]
c.Spawner.poll_interval = 1
c.Spawner.ip = "127.0.0.1"
c.Spawner.cmd = ["${hubProgram('jupyterhub-singleuser')}"]
# JupyterLab would otherwise ask the internet for news, updates and extensions.
c.Spawner.args = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
`;

async function useSpawner(dir, bursar) {
  await installSpawner(dir);
  const { token } = await bursar.as('spawner');
  writeFileSync(join(dir, 'spawner.token'), `${token}\n`, { mode: 0o600 });
  return `
c.JupyterHub.spawner_class = "bursar"
c.BursarSpawner.url = "${bursar.url}"
c.BursarSpawner.token_file = "${dir}/spawner.token"
`;
}

async function end(child, signal = 'SIGTERM') {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill(signal);
  await once(child, 'exit');
}

/**
 * Runs a real JupyterHub on loopback, where any name signs in with any password. Given `bursar`, its servers are jobs
 * there. `config` is Python that ends jupyterhub_config.py; append to `services` and `load_roles` rather than set them.
 */
export async function startHub({ bursar = undefined, config = '', addresses = undefined, dir = scratchDir() } = {}) {
  const spawnerConfig = bursar ? await useSpawner(dir, bursar) : '';
  const reserved = addresses ?? (await hubAddresses());
  const { url, hubUrl, proxyApiUrl } = reserved;
  const token = randomBytes(24).toString('hex');
  const env = {
    PATH: `${HUB_ENV}/bin:${process.env.PATH}`,
    HOME: dir,
    PYTHONPATH: join(dir, 'packages'),
    CONFIGPROXY_AUTH_TOKEN: randomBytes(24).toString('hex'),
  };
  let output = '';
  let hub: ReturnType<typeof spawn>;

  function run(program, args) {
    const child = spawn(hubProgram(program), args, { cwd: dir, env });
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
    return child;
  }

  async function launch(extraConfig = config) {
    writeFileSync(join(dir, 'jupyterhub_config.py'), baseConfig(reserved, token) + spawnerConfig + extraConfig);
    const from = output.length;
    hub = run('jupyterhub', []);
    const isUp = () => output.includes('JupyterHub is now running', from);
    await until('the hub is up', () => isUp() || hub.exitCode !== null, 110_000);
    if (!isUp()) throw new Error(`JupyterHub failed:\n${output.slice(from)}`);
  }

  // The proxy runs apart from the hub, so that notebooks stay reachable while the hub restarts.
  await reserved.release();
  const proxy = run('configurable-http-proxy', [
    ...['--ip', '127.0.0.1', '--port', new URL(url).port],
    ...['--api-ip', '127.0.0.1', '--api-port', new URL(proxyApiUrl).port],
    ...['--error-target', `${hubUrl}/hub/error`, '--log-level', 'warn'],
  ]);

  async function stop() {
    await Promise.all([end(hub), end(proxy)]);
    if (!process.env.BURSAR_TEST_KEEP) removeTree(dir);
  }

  await launch().catch(async (error) => {
    await stop();
    throw error;
  });

  return {
    ...hubApi(url, token),
    dir,
    url,
    token,
    output: () => output,
    login: (name) => hubSession(url, name),

    /** Stops the hub alone, until `resume`, which may be given another `config`. */
    halt: (signal = 'SIGTERM') => end(hub, signal),
    resume: launch,
    async restart(signal = 'SIGTERM') {
      await end(hub, signal);
      await launch();
    },
    stop,
  };
}
