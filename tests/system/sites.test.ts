import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { ROOT, startBursar } from '../support/bursar.ts';
import { course } from '../support/fixtures.ts';
import { SLEEP } from '../support/jobs.ts';
import { jobWhen } from '../support/wait.ts';

const [HOUR, DAY, GB, MiB] = [3600, 86_400, 1e9, 2 ** 20];
const example = (path) => readFileSync(join(ROOT, 'examples', path), 'utf8');

let bursar;
let admin;
beforeAll(async () => {
  bursar = await startBursar({ site: example('site.yaml') });
  admin = bursar.admin;
});
afterAll(() => bursar?.stop());

const submit = (user, account, fields = {}) => admin.post('/v1/jobs', { user, account, command: SLEEP, ...fields });
const start = async (...job) => jobWhen(admin, (await submit(...job)).id, 'running');
const planned = async (...job) => jobWhen(admin, (await submit(...job)).id, ({ queuePosition }) => queuePosition > 0);
const tryOut = async (user, account, fields = {}) =>
  (await admin.call('POST', '/v1/jobs?dryRun=true', { user, account, command: SLEEP, ...fields })).body;
const storageOf = async (login, area) =>
  (await admin.get(`/v1/users/${login}/storage`)).items.find((item) => item.area === area);

async function becomeSite(file, definition) {
  await bursar.cancelUnfinished();
  await admin.put('/v1/site?force=true', example(file));
  await admin.post('/v1/courses', { ...definition, budget: 'unlimited' });
}

describe('ETH Zurich', () => {
  beforeAll(() => admin.post('/v1/courses', example('course.yaml')));

  test('a course has three accounts, with GPU hours for each team and CPU hours apart', async () => {
    expect((await admin.get('/v1/users/akeller/budgets')).items).toMatchObject([
      { account: 'aml_jupyter', team: 'lanterns', remainingSeconds: 100 * HOUR, maxRuntimeSeconds: HOUR },
      {
        account: 'aml_jobs',
        remainingSeconds: 100 * HOUR,
        maxRuntimeSeconds: DAY,
        gpuModels: ['rtx5060ti', 'gtx1080ti'],
      },
      { account: 'aml_cpu', remainingSeconds: 200 * HOUR, maxRuntimeSeconds: 2 * HOUR, gpuModels: [] },
    ]);
    expect(await storageOf('akeller', 'home')).toMatchObject({ quotaBytes: 20 * GB });
    expect(await storageOf('akeller', 'scratch')).toMatchObject({ quotaBytes: 100 * GB });
  });

  test('a job gets one GPU, two cores, 24 GB and an hour, and no more', async () => {
    const resources = { gpus: 1, cpus: 2, memoryBytes: 24 * GB, tmpBytes: 40 * GB };
    expect(await tryOut('cfrei', 'aml_jobs')).toMatchObject({ timeLimitSeconds: HOUR, resources });
    expect((await tryOut('cfrei', 'aml_cpu')).resources).toMatchObject({ gpus: 0, cpus: 1, memoryBytes: 4 * GB });
    for (const [account, fields] of [
      ['aml_jobs', { resources: { gpus: 2 } }],
      ['aml_jobs', { timeLimit: '25h' }],
      ['aml_jupyter', { timeLimit: '61m' }],
      ['aml_cpu', { resources: { memory: '5GB' } }],
    ]) {
      expect((await tryOut('cfrei', account, fields)).code, JSON.stringify(fields)).toBe('exceeds_limit');
    }
  });

  test('one job runs and two wait, a team takes turns, and a notebook can displace its own batch job', async () => {
    const batch = await start('akeller', 'aml_jobs', { resources: { gpuModel: 'gtx1080ti' } });
    expect(batch.runs[0].node).toMatch(/^pascal/);
    await planned('akeller', 'aml_jobs');
    await planned('akeller', 'aml_jobs');
    expect((await tryOut('akeller', 'aml_jobs')).code).toBe('submit_limit');
    expect((await tryOut('akeller', 'aml_jupyter')).code).toBe('running_limit');
    expect((await tryOut('bmeier', 'aml_cpu')).code).toBe('team_busy');

    await start('akeller', 'aml_jupyter', { displace: true });
    expect(await admin.get(`/v1/jobs/${batch.id}`)).toMatchObject({
      state: 'waiting',
      runs: [{ outcome: 'preempted' }],
    });
  });

  test("a thesis ends on its supervisor's date, who has no hours of their own", async () => {
    const year = new Date().getFullYear() + 1;
    const thesis = {
      kind: 'project',
      ends: `${year}-06-30`,
      jobTypes: { jobs: {} },
      taBudget: '0h',
      tas: ['prof'],
      students: ['tess'],
    };
    await admin.post('/v1/courses', course('thesis', thesis));
    expect((await admin.get('/v1/users/tess/budgets')).items).toMatchObject([
      { account: 'thesis', maxRuntimeSeconds: 7 * DAY, accessEndsAt: `${year}-06-30T22:00:00.000Z` },
    ]);
    expect((await tryOut('prof', 'thesis')).code).toBe('budget_exhausted');
  });
});

describe('TU Eindhoven', () => {
  const resources = { cpus: 4, memory: '64GB' };
  beforeAll(() =>
    becomeSite('sites/eindhoven.yaml', course('mcs', { jobTypes: { gpu: {}, cpu: {} }, students: ['femke'] })),
  );

  test('GPU jobs must state cores and memory, and get 7 days and 2 TB of local scratch at most', async () => {
    expect(await tryOut('femke', 'mcs_gpu')).toMatchObject({ code: 'resources_required', missing: ['cpus', 'memory'] });
    expect((await admin.get('/v1/users/femke/budgets')).items).toMatchObject([{ canStart: true }, { canStart: true }]);
    expect(await tryOut('femke', 'mcs_gpu', { resources })).toMatchObject({
      timeLimitSeconds: 7 * DAY,
      resources: { gpus: 1, tmpBytes: 2000 * GB },
    });
    expect((await tryOut('femke', 'mcs_cpu', { timeLimit: '8d' })).code).toBe('exceeds_limit');
    expect((await tryOut('femke', 'mcs_cpu', { resources: { tmp: '3TB' } })).code).toBe('exceeds_limit');
    expect(await storageOf('femke', 'home')).toMatchObject({ quotaBytes: 1000 * GB });
  });

  test('a user sees that they reserved far more than they used', async () => {
    const { id } = await submit('femke', 'mcs_gpu', { resources, command: ['true'] });
    expect((await jobWhen(admin, id, 'completed')).usage.advice).toMatch(/of its 168h/);
  });

  test('a user has three nodes at most', async () => {
    const wholeNode = { resources: { ...resources, gpus: 4 } };
    expect((await tryOut('femke', 'mcs_gpu', { resources: { ...resources, nodes: 4 } })).code).toBe('exceeds_limit');
    await Promise.all([1, 2, 3].map(() => start('femke', 'mcs_gpu', wholeNode)));
    expect((await planned('femke', 'mcs_gpu', wholeNode)).reason).toMatch(/node/);
  });
});

describe('Salzburg', () => {
  const sized = (cpus, timeLimit = '1h') => ({ timeLimit, resources: { cpus, memory: '1GB' } });
  beforeAll(() =>
    becomeSite('sites/salzburg.yaml', course('obob', { jobTypes: { batch: {} }, students: ['franz', 'sisi', 'toni'] })),
  );

  test('a job is a script with its time, memory and cores, and is killed past its time', async () => {
    expect((await tryOut('franz', 'obob')).missing).toEqual(['timeLimit', 'memory', 'cpus']);
    const { id } = await submit('franz', 'obob', {
      ...sized(1, '1s'),
      command: undefined,
      script: '#!/bin/sh\nexec sleep 600\n',
    });
    expect((await jobWhen(admin, id, 'timeout')).runs).toMatchObject([{ chargedSeconds: 1 }]);
  });

  test('two busy users get half each, of arrays that one id reads and cancels', async () => {
    const blocker = await submit('toni', 'obob', { ...sized(16), array: '1-2' });
    await jobWhen(admin, blocker.id, ({ array }) => array.states.running === 2);
    const arrays = [
      await submit('franz', 'obob', { ...sized(8), array: '1-4' }),
      await submit('sisi', 'obob', { ...sized(8), array: '1-4' }),
    ];
    await admin.delete(`/v1/jobs/${blocker.id}`);

    for (const { id } of arrays) {
      expect((await jobWhen(admin, id, ({ array }) => array.states.running >= 2)).array.states).toEqual({
        running: 2,
        waiting: 2,
      });
    }
    const sisi = await bursar.as('user', 'sisi');
    expect((await sisi.get('/v1/jobs?state=waiting')).items.map(({ id }) => id)).toContain(`${arrays[0].id}_4`);
    expect((await sisi.get('/v1/nodes')).items).toHaveLength(2);
  });

  test('a shorter time limit starts sooner, also when it is changed later', async () => {
    const [first, second] = [
      await planned('toni', 'obob', sized(8, '7d')),
      await planned('toni', 'obob', sized(8, '7d')),
    ];
    const placeOf = async ({ id }) => (await admin.get(`/v1/jobs/${id}`)).queuePosition;
    await (await bursar.as('user', 'toni')).patch(`/v1/jobs/${second.id}`, { timeLimit: '5m' });
    await expect.poll(async () => (await placeOf(second)) - (await placeOf(first))).toBeLessThan(0);
  });
});

describe('Ghent', () => {
  beforeAll(() =>
    becomeSite('sites/ghent.yaml', course('vsc', { jobTypes: { debug: {} }, students: ['lotte', 'wout'] })),
  );

  test("a core comes with a sixth of its memory, and a user's total is 8 cores and 27200 MiB", async () => {
    expect((await tryOut('lotte', 'vsc')).resources).toMatchObject({ cpus: 1, memoryBytes: 3400 * MiB });
    expect((await tryOut('lotte', 'vsc', { resources: { cpus: 8 } })).resources.memoryBytes).toBe(27_200 * MiB);
    expect((await tryOut('lotte', 'vsc', { resources: { cpus: 9 } })).code).toBe('exceeds_limit');
    expect((await tryOut('lotte', 'vsc', { resources: { memory: '27201MiB' } })).code).toBe('exceeds_limit');
    await start('lotte', 'vsc', { resources: { cpus: 8, memory: '1GB' } });
    expect((await planned('lotte', 'vsc')).reason).toMatch(/core/);
  });

  test("three jobs run and five are submitted, until the limits change under the site's running jobs", async () => {
    const withGpu = { resources: { gpus: 1 } };
    const running = await Promise.all([1, 2, 3].map(() => start('wout', 'vsc', withGpu)));
    const waiting = [await planned('wout', 'vsc', withGpu), await planned('wout', 'vsc', withGpu)];
    expect((await tryOut('wout', 'vsc')).code).toBe('submit_limit');

    // Two nodes have two GPUs, which five jobs can only share.
    const site = parse(example('sites/ghent.yaml'));
    site.pools.donphan.perUser.running = 5;
    site.pools.donphan.nodes[0].count = 2;
    await admin.put('/v1/site', site);
    for (const { id } of [...running, ...waiting]) expect((await jobWhen(admin, id, 'running')).runs).toHaveLength(1);
  });
});
