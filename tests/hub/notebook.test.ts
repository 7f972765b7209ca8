import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { launchBrowser } from '../support/browser.ts';
import { ROOT, startBursar } from '../support/bursar.ts';
import { course } from '../support/fixtures.ts';
import { startHub } from '../support/hub.ts';
import { jobWhen } from '../support/wait.ts';
import { beginStart, budgetOf, homeOf, jobsOf, labCourse, notebookSite, serverGone, stopServer } from './support.ts';

const SCREENSHOTS = join(ROOT, 'test-results/hub');
let bursar;
let hub;
let browser;

beforeAll(async () => {
  mkdirSync(SCREENSHOTS, { recursive: true });
  const site = notebookSite();
  site.jobTypes.jupyter.perJob = { gpus: 1, cpus: 2, memory: '2GB' };
  site.pools.gpu.nodes.push({ name: 'old', cpus: 4, memory: '8GB', gpus: 1, gpuModel: 'gtx1080ti' });
  bursar = await startBursar({ site });
  const members = { lanterns: ['akeller', 'bmeier'], owls: ['cfrei'], hares: ['dhuber'] };
  await bursar.admin.post('/v1/courses', course('aml', { name: 'Advanced Machine Learning', teams: { members } }));
  await bursar.admin.post('/v1/courses', labCourse(['akeller', 'full'], { name: 'Data Lab', budget: 'unlimited' }));
  await bursar.admin.post(
    '/v1/courses',
    course('cv', { name: 'Computer Vision', budget: '0h', students: ['akeller'] }),
  );
  [hub, browser] = await Promise.all([
    startHub({ bursar, config: 'c.JupyterHub.log_level = "DEBUG"' }),
    launchBrowser(),
  ]);
});
afterAll(async () => {
  await browser?.close();
  await hub?.stop();
  await bursar?.stop();
});

async function signIn(login) {
  const page = await browser.newPage({ viewport: { width: 1100, height: 900 } });
  page.setDefaultTimeout(120_000);
  await page.goto(`${hub.url}/hub/login`);
  await page.getByLabel('Username').fill(login);
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.waitForURL('**/hub/spawn');
  return page;
}

const screenshot = (page, name) => page.screenshot({ path: join(SCREENSHOTS, `${name}.png`), fullPage: true });

async function stopFromHome(page, login) {
  await page.goto(`${hub.url}/hub/home`);
  await page.waitForFunction('window._jupyterhub_page_loaded');
  await page.getByRole('button', { name: 'Stop My Server' }).click();
  await serverGone(hub, login);
}

/** Runs Python in a new cell of the open notebook, and returns what it printed. */
async function runCell(page, code) {
  const cells = page.locator('.jp-Notebook .jp-CodeCell');
  const cell = cells.nth((await cells.count()) - 1);
  await cell.getByRole('textbox').fill(code);
  await page.keyboard.press('Shift+Enter');
  return (await cell.locator('.jp-OutputArea-output').innerText()).trim();
}

test('in Chromium, a student displaces a batch job, runs cells through a restart and an outage, and pays', async () => {
  const batch = await bursar.admin.post('/v1/jobs', { user: 'bmeier', account: 'aml_jobs', command: ['sleep', '600'] });
  await jobWhen(bursar.admin, batch.id, 'running');

  const page = await signIn('akeller');
  expect(await page.getByLabel('Computer Vision').isDisabled()).toBe(true);
  await page.getByLabel('Advanced Machine Learning').check();
  await page.getByLabel('Displace the batch job').check();
  await page.getByLabel('Time limit').fill('30m');
  await page.getByLabel('GPU model').selectOption('rtx5060ti');
  await screenshot(page, 'form');
  await page.getByRole('button', { name: 'Start' }).click();

  await page.locator('.jp-LauncherCard[data-category="Notebook"]').click();
  await page.getByText(/\| Idle$/).waitFor();
  const [job] = await jobsOf(bursar, 'akeller');
  const facts = 'os.getuid() == os.stat(os.environ["HOME"]).st_uid != 0, os.getcwd(), os.environ["BURSAR_END_TIME"]';
  const [isStudent, directory, endTime] = (await runCell(page, `import os; print(${facts})`)).split(' ');
  expect([isStudent, directory]).toEqual(['True', homeOf(bursar, 'akeller')]);
  expect(Math.abs(endTime - Date.parse(job.runs[0].startedAt) / 1000 - 1800)).toBeLessThanOrEqual(2);
  expect(await runCell(page, 'print(get_ipython().kernel.parent.transport)')).toBe('ipc');
  await screenshot(page, 'notebook');

  const spawnerToken = readFileSync(join(hub.dir, 'spawner.token'), 'utf8').trim();
  const environment = JSON.parse(await runCell(page, 'import json; print(json.dumps(dict(os.environ)))'));
  expect(Object.values(environment).join()).not.toContain(spawnerToken);
  const processList = execFileSync('ps', ['-eww', '-o', 'args'], { encoding: 'utf8' });
  const answers = [await jobsOf(bursar, 'akeller'), await hub.serverOf('akeller')];

  await bursar.halt();
  await hub.restart();
  expect(await hub.serverOf('akeller')).toMatchObject({ ready: true });
  expect(await runCell(page, 'print(os.environ["BURSAR_JOB_ID"])')).toBe(job.id);
  await bursar.resume();
  await bursar.ready();

  await stopFromHome(page, 'akeller');
  await bursar.cancelUnfinished();
  const [ended] = await jobsOf(bursar, 'akeller');
  const { runs } = await bursar.admin.get(`/v1/jobs/${batch.id}`);
  expect(ended).toMatchObject({ id: job.id, state: 'cancelled', runs: [{ outcome: 'cancelled' }] });
  expect(runs[0].outcome).toBe('preempted');
  const usedSeconds = [...runs, ...ended.runs].reduce((sum, run) => sum + run.chargedSeconds, 0);
  expect(await budgetOf(bursar, 'bmeier')).toMatchObject({ usedSeconds, heldSeconds: 0 });

  const serverLog = await bursar.admin.get(`/v1/jobs/${job.id}/output`);
  const logs = readdirSync(join(bursar.dir, 'log')).map((name) => readFileSync(join(bursar.dir, 'log', name), 'utf8'));
  const places = { processList, answers, serverLog, logs, hubLog: hub.output() };
  for (const token of [spawnerToken, environment.JUPYTERHUB_API_TOKEN]) {
    expect(Object.keys(places).filter((place) => JSON.stringify(places[place]).includes(token))).toEqual([]);
  }
  await page.close();
});

test('in Chromium, a student sees their place in the queue, leaves it, and is told of a refusal', async () => {
  const resources = { gpuModel: 'gtx1080ti' };
  await bursar.admin.post('/v1/jobs', { user: 'dhuber', account: 'aml_jupyter', command: ['sleep', '600'], resources });
  const page = await signIn('cfrei');
  const { id } = await beginStart(bursar, hub, 'cfrei', resources);
  await page.reload();
  await page.locator('#progress-message', { hasText: 'You are number 1 in the queue.' }).waitFor();
  await screenshot(page, 'queue');

  await stopFromHome(page, 'cfrei');
  expect(await bursar.admin.get(`/v1/jobs/${id}`)).toMatchObject({ state: 'cancelled', runs: [] });

  await page.goto(`${hub.url}/hub/spawn`);
  await page.getByLabel('Time limit').fill('9h');
  await page.getByRole('button', { name: 'Start' }).click();
  await page.getByText('at most').first().waitFor();
  await screenshot(page, 'refusal');
  await page.close();
});

test('a home that takes no more files still gets a notebook that lists it', async () => {
  chmodSync(homeOf(bursar, 'full'), 0o500);
  await hub.spawn('full');
  const notebook = apiClient(`${hub.url}/user/full`, hub.token);
  expect(await notebook.get('/api/contents')).toMatchObject({ type: 'directory', writable: false });
  expect((await notebook.call('GET', '/lab')).status).toBe(200);
  await stopServer(hub, 'full');
});
