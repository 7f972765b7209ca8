import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { course, smallSite } from '../support/fixtures.ts';
import { hubProgram } from '../support/hub.ts';
import { until } from '../support/wait.ts';

const stubSource = readFileSync(new URL('stub_server.py', import.meta.url), 'utf8');

/** Hub configuration that runs the stub in place of JupyterLab. */
export const STUB_SERVER = `c.Spawner.cmd = ${JSON.stringify([hubProgram('python'), '-I', '-S', '-c', stubSource])}\n`;

/** The small site, with a type for notebooks without a GPU, of which many fit at once. */
export function notebookSite() {
  const site = smallSite();
  site.jobTypes.lab = { pool: 'cpu', priority: 'interactive', maxRuntime: '2h', defaults: { memory: '512MB' } };
  site.pools.cpu.perUser = { running: 1 };
  return site;
}

export const labCourse = (students, changes = {}) => course('lab', { jobTypes: { lab: {} }, students, ...changes });

/** Newest first. */
export const jobsOf = async ({ admin }, login) => (await admin.get(`/v1/jobs?user=${login}`)).items;

export const budgetOf = async ({ admin }, login) => (await admin.get(`/v1/users/${login}/budgets`)).items[0];

export const homeOf = ({ dir }, login) => join(dir, 'storage/home', login);

/** The stub of a login that begins with `slow` waits for this. */
export const letBoot = (bursar, login) => writeFileSync(join(homeOf(bursar, login), 'boot'), '');

export const stubEnvironment = async (hub, login) => (await fetch(`${hub.url}/user/${login}/`)).json();

export const serverGone = (hub, login) => until(`${login} has no server`, async () => !(await hub.serverOf(login)));

export async function stopServer(hub, login) {
  await hub.requestStop(login);
  await serverGone(hub, login);
}

/** Asks for a server that is expected to wait or boot slowly, and returns its job. */
export async function beginStart(bursar, hub, login, options = undefined) {
  await hub.requestServer(login, options);
  return until(`${login} has a job`, async () => (await jobsOf(bursar, login)).find(({ endedAt }) => !endedAt));
}

/** Why a start failed, whether the hub said so at once or in its progress. */
export async function refusalOf(hub, login, options = undefined) {
  const { status, body } = await hub.requestServer(login, options);
  const end = status < 300 ? await hub.outcome(login) : body;
  if (end.ready) throw new Error(`${login}'s server started`);
  return end.message.replace(/^Spawn failed: /, '');
}

/** A reverse proxy before Bursar. Its `fault` may answer in Bursar's place, and may `forward` the request first. */
export async function startFaultyProxy(target) {
  const proxy = { fault: undefined, faults: 0 };
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const { method, url, headers } = request;
    const forward = () =>
      fetch(target + url, { method, headers: { ...headers, connection: 'close' }, body: body.length ? body : null });
    try {
      const faulty = await proxy.fault?.({ method, url, forward });
      if (faulty) proxy.faults++;
      const answer = faulty || (await forward());
      response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(proxy, { url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close() });
}
