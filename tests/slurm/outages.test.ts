import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BURSAR, removeTree, scratchDir } from '../support/bursar.ts';
import { runUntilFile } from '../support/fixtures.ts';
import { startOnSlurm, synced, twoGpuSite } from '../support/slurm-site.ts';
import { jobWhen, until } from '../support/wait.ts';

let site;
let slurm;
let admin;
let tools;
beforeAll(async () => {
  tools = scratchDir();
  const wrap = (name, body) => {
    const real = execFileSync('which', [name], { encoding: 'utf8' }).trim();
    writeFileSync(join(tools, name), `#!/bin/sh\ncd ${tools}\n${body(`${real} "$@"`)}\n`, { mode: 0o755 });
  };
  // Bursar gets the real tools, but when asked to, sbatch loses its answer and sacct has nothing yet.
  // squeue notes who runs it and when.
  wrap('sbatch', (real) => `rm lose 2>/dev/null || exec ${real}\n${real} >/dev/null\nexit 1`);
  wrap('sacct', (real) => `[ -e behind ] || exec ${real}\necho "$@" >>behind`);
  wrap('squeue', (real) => `flock -n lock true || touch overlap\ntouch "polled-by-$PPID"\nexec flock lock ${real}`);
  const document = { ...twoGpuSite(), slurm: { syncEvery: '5s' } };
  site = await startOnSlurm({
    site: document,
    conf: ['MessageTimeout=4'],
    env: { PATH: `${tools}:${process.env.PATH}` },
  });
  ({ slurm } = site);
  ({ admin } = site.bursar);
});
afterAll(() => site?.stop().finally(() => removeTree(tools)));

async function student(tag, changes = {}) {
  const [user] = slurm.users.add(1);
  await site.createCourse(tag, [user], { jobTypes: { cpu: {} }, ...changes });
  const submit = (command) => admin.post('/v1/jobs', { user, account: tag, command, timeLimit: '5m' });
  return {
    user,
    submit,
    run: async (command) => jobWhen(admin, (await submit(command)).id, 'running'),
    touch: (name) => writeFileSync(join(slurm.users.homeOf(user), name), ''),
    budget: async () => (await admin.get(`/v1/users/${user}/budgets`)).items[0],
  };
}
const stateInSlurm = (id) => slurm.run('squeue', '-h', '-t', 'all', '-j', id, '-o', '%T %r');
const charged = (...jobs) => jobs.flatMap(({ runs }) => runs).reduce((total, run) => total + run.chargedSeconds, 0);
const engineFails = () => until('the engine reports it', async () => (await admin.get('/v1/engine')).error);

test('a job whose sbatch lost its answer runs once', async () => {
  const { user, submit } = await student('lost');
  writeFileSync(join(tools, 'lose'), '');
  await jobWhen(admin, (await submit(['sh', '-c', 'echo ran >>log'])).id, 'completed');

  const states = await slurm.run('squeue', '-h', '-t', 'all', '-u', user, '-S', 'i', '-o', '%T');
  expect(states).toBe('CANCELLED\nCOMPLETED');
  expect(readFileSync(join(slurm.users.homeOf(user), 'log'), 'utf8')).toBe('ran\n');
  expect((await admin.get(`/v1/jobs?user=${user}`)).items).toHaveLength(1);
});

test('while Bursar is down Slurm runs jobs and holds budgets, and each run is charged once afterwards', async () => {
  const { user, budget } = await student('down', { budget: '10m' });
  await site.bursar.halt();
  const brief = await site.sbatch(user, '-A down -t 2', 'sleep 1');
  const requeued = await site.sbatch(user, '-A down -t 6', 'sleep 600');
  await expect.poll(() => stateInSlurm(requeued)).toMatch(/^RUNNING/);
  const beyond = await site.sbatch(user, '-A down -t 6', 'true');
  await expect.poll(() => stateInSlurm(beyond)).toBe('PENDING AssocGrpBillingMinutes');
  await slurm.run('scancel', beyond);
  await slurm.run('scontrol', 'requeue', requeued);
  await expect.poll(() => stateInSlurm(requeued)).toMatch(/^PENDING/);
  await slurm.run('scancel', requeued);
  await expect.poll(() => stateInSlurm(brief)).toMatch(/^COMPLETED/);

  await site.bursar.resume();
  const jobs = [await site.jobOf(brief, 'completed'), await site.jobOf(requeued, 'cancelled')];
  expect(jobs.map(({ runs }) => runs.map(({ outcome }) => outcome))).toEqual([['completed'], ['preempted']]);

  // A restart searches the same stretch of accounting again.
  await site.bursar.crash('scheduler');
  await until('it has polled', async () => (await admin.get('/v1/engine')).lastSyncAt);
  expect((await admin.get(`/v1/jobs?user=${user}`)).items).toHaveLength(2);
  expect(await budget()).toMatchObject({ usedSeconds: charged(...jobs), heldSeconds: 0 });
});

test('while slurmctld is down nothing ends, and cancels and submits are kept', async () => {
  const { run, submit } = await student('ctld');
  const doomed = await run(['sleep', '600']);
  await slurm.halt('slurmctld');
  await admin.delete(`/v1/jobs/${doomed.id}`);
  const later = await submit(['true']);
  await engineFails();
  expect((await admin.get(`/v1/jobs/${doomed.id}`)).state).toBe('running');
  expect(await admin.get('/metrics/scheduler')).toContain('bursar_engine_in_sync 0');

  await slurm.resume('slurmctld');
  await jobWhen(admin, doomed.id, 'cancelled');
  await jobWhen(admin, later.id, 'completed');
});

test('while slurmdbd is down a run stays open, and is then charged what Slurm measured', async () => {
  const { run, touch, budget } = await student('dbd');
  const { id, engineId } = await run(runUntilFile('go'));
  await slurm.halt('slurmdbd');
  touch('go');
  await expect.poll(() => stateInSlurm(engineId)).toMatch(/^COMPLETED/);
  await until('Bursar has lost accounting', async () => /^sacct failed/.test((await admin.get('/v1/engine')).error));
  expect((await admin.get(`/v1/jobs/${id}`)).state).toBe('running');

  // slurmdbd answers again before slurmctld has handed over its records, so the outage must be searched once more.
  const behind = join(tools, 'behind');
  const searchedTo = () => site.bursar.sql('select searched_to from scheduler.slurm_cursor');
  const before = await searchedTo();
  writeFileSync(behind, '');
  await until('it has searched and polled again', () => /--starttime(.*--jobs){2}/s.test(readFileSync(behind, 'utf8')));
  rmSync(behind);
  expect.soft(await searchedTo()).toEqual(before);

  await slurm.resume('slurmdbd');
  await jobWhen(admin, id, 'completed');
  const elapsed = Number(await slurm.run('sacct', '-nX', '-j', engineId, '-o', 'elapsedraw'));
  expect(await budget()).toMatchObject({ usedSeconds: Math.max(1, elapsed), heldSeconds: 0 });
});

test('a run on a node that fails is free, and the job restarts', async () => {
  const { run } = await student('fail');
  const { id } = await run(['sh', '-c', '[ "$BURSAR_RESTART_COUNT" = 1 ] || exec sleep 600']);
  await admin.post('/v1/nodes/cpu/fail');
  await jobWhen(admin, id, 'waiting');
  await admin.post('/v1/nodes/cpu/resume');
  const { runs } = await jobWhen(admin, id, 'completed');
  expect(runs).toMatchObject([{ outcome: 'lost', chargedSeconds: 0 }, { outcome: 'completed' }]);
});

test('two schedulers take turns, and each job runs and is charged once', async () => {
  const { user, submit, budget } = await student('twin');
  const { dir, databaseUrl } = site.bursar;
  const env = {
    ...slurm.env,
    PATH: `${tools}:${process.env.PATH}`,
    BURSAR_DIR: dir,
    BURSAR_SECRET_FILE: join(dir, 'service.secret'),
    BURSAR_DATABASE_URL: databaseUrl,
    BURSAR_REDIS_URL: join(dir, 'sockets/redis.sock'),
    BURSAR_LISTEN: join(dir, 'sockets/second.sock'),
  };
  rmSync(join(tools, 'overlap'), { force: true });
  const second = spawn(BURSAR[0], [BURSAR[1], 'serve', 'scheduler'], { env, stdio: 'ignore' });
  try {
    await until('the second scheduler polls', () => existsSync(join(tools, `polled-by-${second.pid}`)));
    const jobs = [];
    for (const { id } of await Promise.all([1, 2, 3].map(() => submit(['true'])))) {
      jobs.push(await jobWhen(admin, id, 'completed'));
    }
    jobs.push(await site.jobOf(await site.sbatch(user, '-A twin', 'true'), 'completed'));

    expect((await slurm.run('squeue', '-h', '-t', 'all', '-u', user)).split('\n')).toHaveLength(4);
    expect(await budget()).toMatchObject({ usedSeconds: charged(...jobs), heldSeconds: 0 });
    expect(existsSync(join(tools, 'overlap'))).toBe(false);
  } finally {
    if (second.kill()) await once(second, 'exit');
  }
});

test('changing engine lets the old one finish the jobs it has, and hands later ones over', async () => {
  const { user, run, submit, touch, budget } = await student('swap');
  const queued = await site.sbatch(user, '-A swap --hold', 'true');
  await site.jobOf(queued);
  const jobs = [];
  for (const [engine, leaving] of [
    ['local', 'slurm'],
    ['slurm', 'local'],
  ]) {
    const running = await run(runUntilFile(engine));
    await admin.put('/v1/site', { ...slurm.site, engine });
    const waiting = await submit(['sh', '-c', 'echo "$SLURM_CLUSTER_NAME"']);
    expect(await admin.get('/v1/engine')).toMatchObject({ engine: leaving, changingTo: engine });
    if (leaving === 'slurm') {
      await synced(site.bursar);
      await expect(site.sbatch(user, '-A swap', 'true')).rejects.toThrow('AssocGrpSubmitJobsLimit');
      await slurm.as(user, 'scontrol', 'release', queued);
      jobs.push(await site.jobOf(queued, 'completed'));
    }

    touch(engine);
    jobs.push(await jobWhen(admin, running.id, 'completed'), await jobWhen(admin, waiting.id, 'completed'));
    expect(await admin.get(`/v1/jobs/${waiting.id}/output`)).toBe(engine === 'slurm' ? 'test\n' : '\n');
    expect(await site.accountsOf(user)).toHaveLength(engine === 'slurm' ? 1 : 0);
  }
  expect(jobs.map(({ runs }) => runs.length)).toEqual([1, 1, 1, 1, 1]);
  expect((await admin.get(`/v1/jobs?user=${user}`)).items).toHaveLength(5);
  expect(await budget()).toMatchObject({ usedSeconds: charged(...jobs), heldSeconds: 0 });
});

/** Leaves Slurm while its accounts cannot be changed. Gives a student who has one. */
async function leaveInOutage(tag) {
  await admin.put('/v1/site', slurm.site);
  const member = await student(tag);
  await slurm.halt('slurmdbd');
  await admin.put('/v1/site', { ...slurm.site, engine: 'local' });
  return member;
}

test('a site that leaves Slurm during an outage stays until its accounts are gone, also across a restart', async () => {
  const { user, submit } = await leaveInOutage('exit');
  const { id } = await submit(['true']);
  await site.bursar.crash('scheduler');
  const during = await admin.get('/v1/engine');
  await slurm.resume('slurmdbd');
  expect(during).toMatchObject({ engine: 'slurm', changingTo: 'local' });

  await jobWhen(admin, id, 'completed');
  expect(await site.accountsOf(user)).toEqual([]);
});

test('a site whose Slurm is gone for good leaves it with observeOnly, and does not go back', async () => {
  const { submit } = await leaveInOutage('gone');
  await admin.put('/v1/site', { ...slurm.site, engine: 'local', slurm: { observeOnly: true } });
  await jobWhen(admin, (await submit(['true'])).id, 'completed');

  await admin.put('/v1/site', { ...slurm.site, engine: 'local' });
  await site.bursar.crash('scheduler');
  expect(await admin.get('/v1/engine')).toMatchObject({ engine: 'local' });
});
