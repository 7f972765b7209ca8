import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { course } from '../support/fixtures.ts';
import { startOnSlurm, twoGpuSite } from '../support/slurm-site.ts';
import { jobWhen, until } from '../support/wait.ts';

let site;
let slurm;
let admin;
beforeAll(async () => {
  const document = twoGpuSite();
  document.jobTypes.strict = { pool: 'cpu', maxRuntime: '1h', mustState: ['cpus', 'memory'] };
  // A second on all of these GPUs is a minute of hours.
  document.pools.big = { nodes: [{ name: 'big', cpus: 1, memory: '1GB', gpus: 60 }] };
  document.jobTypes.wide = { pool: 'big', maxRuntime: '1h' };
  site = await startOnSlurm({ site: { ...document, slurm: { syncEvery: '5s' } } });
  ({ slurm } = site);
  ({ admin } = site.bursar);
});
afterEach(() => site.bursar.cancelUnfinished());
afterAll(() => site?.stop());

const budgetOf = async (login) => (await admin.get(`/v1/users/${login}/budgets`)).items.at(-1);
const inQueue = (id, format) => slurm.run('squeue', '-h', '-j', id, '-o', format);

/** What sbatch says about a job that it must refuse. */
async function complaint(login, options) {
  const { code, stderr } = await slurm.as(login, 'sbatch', '--test-only', ...options.split(' '), '--wrap', 'true');
  return code === 0 ? 'accepted' : stderr;
}

test("sbatch -A TAG_TYPE works for every member, is charged to their budget, and keeps the team's turn", async () => {
  const [ann, ben, ta] = slurm.users.add(3);
  await site.createCourse('aml', [ann, ben, ta], { students: [], tas: [ta], teams: { members: { owls: [ann, ben] } } });
  const first = await site.sbatch(
    ann,
    '-A aml_jobs -J train --gres=gpu:1',
    'until [ -e go ]; do sleep 0.1; done; echo hi',
  );
  const second = await site.sbatch(ben, '-A aml_jobs --gres=gpu:1 -t 5', 'true');
  const alone = await site.sbatch(ta, '-A aml_jobs --gres=gpu:1', 'exit 4');

  expect(await site.jobOf(alone, 'failed')).toMatchObject({ user: ta, exitCode: 4 });
  const job = await site.jobOf(first, 'running');
  expect(job).toMatchObject({ name: 'train', account: 'aml_jobs', timeLimitSeconds: 3600, resources: { gpus: 1 } });
  await jobWhen(admin, (await site.jobOf(second)).id, ({ reason }) => reason === 'Your team runs one job at a time.');
  expect(await budgetOf(ben)).toMatchObject({ heldSeconds: 3900, usedSeconds: 0 });
  const inTheWay = `a job that ends by [-0-9 :]+ \\(see squeue -u ${ann}\\)\\. Wait, or`;
  await expect.poll(() => complaint(ben, '-A aml_jupyter')).toMatch(RegExp(`${inTheWay} ask ${ann} to stop it\\.\n`));
  await expect.poll(() => complaint(ann, '-A aml_jupyter')).toMatch(RegExp(`${inTheWay} stop it with scancel\\.\n`));

  writeFileSync(join(slurm.users.homeOf(ann), 'go'), '');
  const runs = [...(await site.jobOf(first, 'completed')).runs, ...(await site.jobOf(second, 'completed')).runs];
  expect(await budgetOf(ben)).toMatchObject({
    heldSeconds: 0,
    usedSeconds: runs[0].chargedSeconds + runs[1].chargedSeconds,
  });
  expect(await admin.get(`/v1/jobs/${job.id}/output`)).toBe('hi\n');
});

test('a job without hours is refused with a plain message, until a top-up', async () => {
  const [user] = slurm.users.add(1);
  await site.createCourse('tight', [user], { budget: '10m', jobTypes: { cpu: {} } });
  expect(await complaint(user, '-A tight -t 11')).toContain('The hours left in tight pay for 10 minutes');
  expect(await complaint(user, '-A tight -t 4 -a 1-5:2')).toContain('pay for 10 minutes');

  // The second may pass the hook before the first is held. It must not be left pending.
  await site.sbatch(user, '-A tight -t 10', 'sleep 600');
  await slurm.as(user, 'sbatch', '-A', 'tight', '-t', '10', '--wrap', 'true');
  await expect.poll(() => complaint(user, '-A tight -t 1')).toMatch(/no hours left.*tight/);
  await expect.poll(() => slurm.run('squeue', '-h', '-u', user, '-o', '%T')).toBe('RUNNING');

  await admin.post('/v1/courses/tight/top-ups', { user, amount: '5m', reason: 'More' });
  await site.jobOf(await until('it is accepted', () => site.sbatch(user, '-A tight -t 5', 'true')), 'completed');
});

test('a job that is given more GPUs than it asked for holds and pays for them all', async () => {
  const [user] = slurm.users.add(1);
  await site.createCourse('whole', [user], { jobTypes: { wide: {} } });
  const id = await site.sbatch(
    user,
    '-A whole -t 1 --gres=gpu:1 --exclusive --hold',
    'until [ -e go ]; do sleep 0.1; done',
  );
  expect(await site.jobOf(id)).toMatchObject({ resources: { gpus: 1 }, heldSeconds: 60 });
  await slurm.as(user, 'scontrol', 'release', id);
  expect(await site.jobOf(id, 'running')).toMatchObject({ resources: { gpus: 60 }, heldSeconds: 3600 });
  expect(await budgetOf(user)).toMatchObject({ heldSeconds: 3600 });

  writeFileSync(join(slurm.users.homeOf(user), 'go'), '');
  await site.jobOf(id, 'completed');
  const elapsed = Number(await slurm.run('sacct', '-nX', '-j', id, '-o', 'elapsedraw'));
  expect(await budgetOf(user)).toMatchObject({ usedSeconds: 60 * Math.max(1, elapsed), heldSeconds: 0 });
});

test('a job that would be given more GPUs than its budget pays for says so, and starts once it does', async () => {
  const [user] = slurm.users.add(1);
  await site.createCourse('short', [user], { budget: '30m', jobTypes: { wide: {} } });
  const engineId = await site.sbatch(user, '-A short -t 1 --gres=gpu:1 --exclusive', 'true');
  const { id } = await site.jobOf(engineId);
  await expect.poll(() => admin.get(`/v1/jobs/${id}`).then(JSON.stringify)).toContain('--exclusive');

  await admin.put('/v1/courses/short', course('short', { students: [user], budget: '2h', jobTypes: { wide: {} } }));
  expect(await site.jobOf(engineId, 'completed')).toMatchObject({ resources: { gpus: 60 } });
});

test("Slurm's limit leaves the unspent hours, also after it has forgotten the usage", async () => {
  const [user] = slurm.users.add(1);
  await site.createCourse('decay', [user], { budget: '90m', jobTypes: { wide: {} } });
  const [account] = await site.accountsOf(user);
  const { runs } = await site.jobOf(await site.sbatch(user, '-A decay -t 1 --gres=gpu:60', 'sleep 3'), 'completed');
  const usedMinutes = runs[0].chargedSeconds / 60;
  const books = async () => {
    const line = await slurm.run('sshare', '-nP', '-A', account, '-o', 'grptresmins,grptresraw');
    const [limit, used] = [...line.matchAll(/billing=(\d+)/g)].map(([, minutes]) => Number(minutes));
    return { isCounted: used > 0, room: limit - used };
  };
  await expect.poll(books).toEqual({ isCounted: true, room: 90 - usedMinutes });

  await slurm.run('sacctmgr', '-i', 'modify', 'account', account, 'set', 'RawUsage=0');
  await expect.poll(books).toEqual({ isCounted: false, room: 90 - usedMinutes });
});

test('Slurm decays nothing, and the usage of accounts without a budget is forgotten by Bursar', async () => {
  expect((await admin.get('/v1/engine')).findings.filter(({ level }) => level !== 'ok')).toEqual([]);
  const [free, limited] = slurm.users.add(2);
  await site.createCourse('free', [free], { budget: 'unlimited', jobTypes: { wide: {} } });
  await site.createCourse('kept', [limited], { budget: '50000h', jobTypes: { wide: {} } });
  async function usageOf(login) {
    const [account] = await site.accountsOf(login);
    return Number((await slurm.run('sshare', '-nP', '-A', account, '-o', 'grptresraw')).match(/billing=(\d+)/)[1]);
  }

  await site.bursar.halt();
  // A second then counts as two weeks.
  await slurm.run('sacctmgr', '-i', 'modify', 'qos', 'bursar.wide', 'set', 'UsageFactor=20160');
  await site.sbatch(free, '-A free -t 1 --gres=gpu:60', 'sleep 2');
  await site.sbatch(limited, '-A kept -t 1 --gres=gpu:60', 'sleep 2');
  for (const login of [free, limited]) await expect.poll(() => usageOf(login)).toBeGreaterThan(20_000);

  await site.bursar.resume();
  await expect.poll(() => usageOf(free)).toBe(0);
  expect(await usageOf(limited)).toBeGreaterThan(20_000);
});

test("a student cannot use another's account, an interactive QOS, or more than the limits", async () => {
  const [ann, ben] = slurm.users.add(2);
  await site.createCourse('own', [ann, ben], { jobTypes: { jupyter: {}, jobs: {}, strict: {} } });
  const [bens] = await site.accountsOf(ben);

  expect(await complaint(ann, '-A own_jobs')).toBe('accepted');
  expect(await complaint(ann, `-A ${bens} -p gpu -t 1`)).toContain('Invalid account');
  expect(await complaint(ann, '-A own_jupyter')).toContain('own_jupyter is for interactive sessions');
  expect(await complaint(ann, '-A own_jobs -q bursar.jupyter')).toContain('Leave out -p and -q');
  expect(await complaint(ann, '-A own_jobs -p cpu')).toContain('Leave out -p and -q');
  expect(await complaint(ann, '-A own_jobs -t 8-0')).toContain('may run for 168h at most');
  expect(await complaint(ann, '-A own_jobs --gres=gpu:2')).toContain('QOSMaxGRESPerJob');
  expect(await complaint(ann, '-A own_strict -c 1')).toContain('must state --cpus-per-task and --mem');
  expect(await complaint(ann, '-A own_strict -c 1 --mem-per-cpu=10')).toBe('accepted');

  const held = await site.sbatch(ann, '-A own_jobs --hold', 'true');
  expect((await slurm.as(ann, 'scontrol', 'update', `JobId=${held}`, 'QOS=bursar.jupyter')).code).toBe(1);
  expect((await slurm.as(ann, 'scontrol', 'update', `JobId=${held}`, 'JobName=renamed')).code).toBe(0);
  await site.jobOf(held);
});

test('srun starts an interactive session once Bursar has admitted it', async () => {
  const [user] = slurm.users.add(1);
  await site.createCourse('shell', [user]);
  const { stdout } = await slurm.as(user, 'srun', '-A', 'shell_jupyter', '--gres=gpu:1', 'printenv', 'SLURM_JOB_ID');
  expect(await site.jobOf(stdout, 'completed')).toMatchObject({ account: 'shell_jupyter', priority: 'interactive' });
});

test('array tasks and requeued runs are each charged once, and scancel reaches the API', async () => {
  const [user] = slurm.users.add(1);
  await site.createCourse('again', [user], { jobTypes: { cpu: {} } });
  const array = await site.sbatch(user, '-A again -a 1-3', 'true');
  const requeued = await site.sbatch(user, '-A again', '[ -n "$SLURM_RESTART_COUNT" ] || exec sleep 600');
  const held = await site.sbatch(user, '-A again --hold', 'true');
  await Promise.all([site.jobOf(requeued, 'running'), site.jobOf(held, 'waiting')]);
  await slurm.as(user, 'scontrol', 'requeue', requeued);
  await slurm.as(user, 'scancel', held);

  expect(await site.jobOf(held, 'cancelled')).toMatchObject({ reason: 'It was cancelled in Slurm.', runs: [] });
  const { runs } = await site.jobOf(requeued, 'completed');
  expect(runs.map(({ outcome }) => outcome)).toEqual(['preempted', 'completed']);
  for (const task of [1, 2, 3]) runs.push(...(await site.jobOf(`${array}_${task}`, 'completed')).runs);
  expect((await admin.get(`/v1/jobs?user=${user}`)).items).toHaveLength(5);
  const usedSeconds = runs.reduce((total, run) => total + run.chargedSeconds, 0);
  expect(await budgetOf(user)).toMatchObject({ usedSeconds, heldSeconds: 0 });
});

test("an API job's env reaches the job alone, and cannot steer sbatch or pose as Slurm", async () => {
  const [user] = slurm.users.add(1);
  await site.createCourse('env', [user], { jobTypes: { cpu: {} } });
  const env = { SBATCH_ARRAY_INX: '1-3', SLURM_JOB_ID: '0', PATH: '/nowhere', words: 'a\n"b"', file: '$(c)' };
  const { id } = await admin.post('/v1/jobs', { user, account: 'env', command: ['/usr/bin/env', '-0'], env });
  const { engineId } = await jobWhen(admin, id, 'completed');
  const pairs = (await admin.get(`/v1/jobs/${id}/output`)).split('\0').map((pair) => pair.split(/=(.*)/s));
  const seen = Object.fromEntries(pairs);
  expect(seen).toMatchObject({ ...env, SLURM_JOB_ID: engineId, USER: user });
  expect(
    Object.keys(seen).filter((name) => /^(TZ|SLURM_TIME_FORMAT|SLURM_ARRAY_.*|BURSAR_ENV_.*)$/.test(name)),
  ).toEqual([]);
});

test("an API job's secrets are in nothing that Slurm shows, and a change reaches Slurm", async () => {
  const [user] = slurm.users.add(1);
  await site.createCourse('safe', [user], { jobTypes: { jobs: { perJob: { cpus: 2 } } } });
  const request = {
    user,
    account: 'safe',
    command: ['sh', '-c', 'echo "$TOKEN"; sleep 600'],
    env: { TOKEN: 'hunter2' },
  };
  const { id, engineId } = await jobWhen(admin, (await admin.post('/v1/jobs', request)).id, 'running');
  await expect.poll(() => readFileSync(join(slurm.users.homeOf(user), `bursar-${id}.out`), 'utf8')).toBe('hunter2\n');
  const shown = await Promise.all([
    slurm.run('scontrol', 'show', 'job', engineId),
    slurm.run('scontrol', 'write', 'batch_script', engineId, '-'),
    slurm.run('sacct', '-j', engineId, '-P', '-o', 'submitline'),
  ]);
  expect(shown.join()).not.toContain('hunter2');

  const waiting = await jobWhen(admin, (await admin.post('/v1/jobs', request)).id, (job) => job.engineId);
  await admin.patch(`/v1/jobs/${waiting.id}`, { timeLimit: '7m', resources: { cpus: 1, memory: '100MiB' } });
  await expect.poll(() => inQueue(waiting.engineId, '%l %C %m')).toBe('7:00 1 100M');
});
