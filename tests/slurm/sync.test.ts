import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readSite } from '#policy/site.ts';
import { cli } from '../support/cli.ts';
import { course } from '../support/fixtures.ts';
import { startOnSlurm, synced, twoGpuSite } from '../support/slurm-site.ts';
import { jobWhen, until } from '../support/wait.ts';

// A site that ran Slurm before Bursar: it has accounts of its own, no submit hook, and it begins by observing.
let site;
let slurm;
let admin;
let document;
beforeAll(async () => {
  const observing = { ...twoGpuSite(), slurm: { observeOnly: true, syncEvery: '1s' } };
  site = await startOnSlurm({ site: observing, conf: ['JobSubmitPlugins=require_timelimit'] });
  ({ slurm } = site);
  ({ admin } = site.bursar);
  document = { ...slurm.site, slurm: { ...slurm.site.slurm, observeOnly: false } };
});
afterAll(() => site?.stop());

const list = (what, format, ...where) => slurm.run('sacctmgr', '-nP', 'list', what, ...where, `format=${format}`);
const change = (...args) => slurm.run('sacctmgr', '-i', ...args);
const transactions = () => list('transactions', 'action,where');

test('observing shows what a sync would do and changes nothing; then a sync does it, once', async () => {
  const [ann, ben] = slurm.users.add(2);
  await change('add', 'account', 'physics');
  await change('add', 'user', ann, 'account=physics');
  const before = await transactions();
  const jobTypes = { jupyter: {}, jobs: { maxRuntime: '24h' }, cpu: { budget: '200h' } };
  await admin.post('/v1/courses', course('aml', { jobTypes, teams: { members: { owls: [ann, ben] } } }));

  const engine = await until('the plan is there', async () => {
    const answer = await admin.get('/v1/engine');
    return answer.differences.some(({ kind }) => kind === 'member') && answer;
  });
  expect(engine).toMatchObject({ engine: 'slurm', observeOnly: true, inSync: false, error: null });
  expect(engine.differences).toContainEqual(expect.objectContaining({ action: 'add', kind: 'account', name: 'aml' }));
  expect(await transactions()).toBe(before);

  await admin.put('/v1/site', document);
  await synced(site.bursar);
  const limits = await list('associations', 'parentname,grpjobs,grptresmins');
  expect(limits).toContain('aml.owls|1|billing=6000');
  expect(limits).toContain('aml.owls|1|billing=12000');
  expect(await list('qos', 'maxwall,maxtresperjob', 'bursar.jobs.aml')).toBe('1-00:00:00|cpu=1,gres/gpu=1,mem=488M');
  expect(await list('user', 'defaultaccount', ann)).toBe('physics');

  const after = await transactions();
  await synced(site.bursar);
  await synced(site.bursar);
  expect(await transactions()).toBe(after);
  expect(await admin.get('/metrics/scheduler')).toContain('bursar_engine_in_sync 1');
});

test("drift is repaired, and what is not Bursar's is left alone", async () => {
  const [member, outsider] = slurm.users.add(2);
  await site.createCourse('drift', []);
  await synced(site.bursar);
  await admin.put(`/v1/courses/drift/members/${member}`, {});
  await synced(site.bursar);
  const [account] = await site.accountsOf(member);
  const state = () =>
    Promise.all([list('qos', 'name,maxwall,flags,preempt'), list('associations', 'account,user,grpjobs,grptresmins')]);
  await change('add', 'qos', 'night', 'MaxWall=5');
  const wanted = await state();

  await change('modify', 'qos', 'bursar.jobs', 'set', 'MaxWall=1', 'Flags=NoDecay', 'Preempt=night');
  await change('modify', 'account', account, 'set', 'GrpTRESMins=billing=99999,cpu=5', 'GrpJobs=7');
  await change('add', 'user', outsider, `account=${account}`);
  await expect.poll(state, { timeout: 40_000 }).toEqual(wanted);
  expect((await admin.call('POST', '/v1/courses', course('physics'))).status).toBeGreaterThanOrEqual(400);
});

test('a cancel that is asked for while Bursar observes reaches Slurm afterwards', async () => {
  const [user] = slurm.users.add(1);
  await site.createCourse('watch', [user]);
  const [account] = await site.accountsOf(user);
  const engineId = await site.sbatch(user, `-A ${account} -p gpu -t 1 --mem=100 --hold`, 'true');
  const { id } = await site.jobOf(engineId);
  const queued = () => slurm.run('squeue', '-h', '-u', user, '-o', '%i');
  await admin.put('/v1/site', slurm.site);
  await admin.delete(`/v1/jobs/${id}`);
  const since = new Date().toISOString();
  await until('Slurm has been looked at again', async () => (await admin.get('/v1/engine')).lastSyncAt > since);
  expect(await queued()).toBe(engineId);

  await admin.put('/v1/site', document);
  await expect.poll(queued).toBe('');
});

test('without the hook, budgets and the interactive QOS are still out of reach, and doctor says what is lost', async () => {
  const [user] = slurm.users.add(1);
  await site.createCourse('bare', [user], { budget: '10m' });
  const [account] = await site.accountsOf(user);
  const interactive = await slurm.as(
    user,
    'sbatch',
    '-A',
    account,
    '-p',
    'gpu',
    '-t',
    '1',
    '-q',
    'bursar.jupyter',
    '--wrap',
    'true',
  );
  expect(interactive.stderr).toContain('Invalid qos');

  const options = `-A ${account} -p gpu -t 6 --mem=100`;
  const [first, second] = [await site.sbatch(user, options, 'sleep 600'), await site.sbatch(user, options, 'true')];
  await site.jobOf(first, 'running');
  expect(await site.jobOf(second, 'cancelled')).toMatchObject({
    reason: expect.stringContaining('4m left'),
    runs: [],
  });
  await expect.poll(() => slurm.run('squeue', '-h', '-o', '%i')).toBe(first);
  await site.bursar.cancelUnfinished();

  const doctor = await cli(slurm.env)('doctor', '--dir', site.bursar.dir, '--site', join(slurm.dir, 'site.yaml'));
  expect(doctor.stdout).toContain('JobSubmitPlugins=lua');
  const { findings } = await admin.get('/v1/engine');
  expect(findings.filter(({ level }) => level !== 'ok').map(({ subject }) => subject)).toEqual(['JobSubmitPlugins']);
});

test("people who move or leave lose their place in Slurm, and an ended course's accounts go", async () => {
  const [ann, ben, cem] = slurm.users.add(3);
  const definition = (members) => course('move', { jobTypes: { jobs: { maxRuntime: '1h' } }, teams: { members } });
  await site.createCourse('move', [ann, ben, cem], definition({ a: [ann, ben], b: [cem] }));
  const [teamB] = await site.accountsOf(cem);
  const job = await admin.post('/v1/jobs', { user: ben, account: 'move', command: ['sleep', '600'] });
  await jobWhen(admin, job.id, 'running');

  await admin.put('/v1/courses/move', definition({ a: [ben], b: [ann, cem] }));
  await admin.delete(`/v1/courses/move/members/${ben}`);
  await expect.poll(() => site.accountsOf(ann)).toEqual([teamB]);
  expect(await list('user', 'defaultaccount', ann)).toBe(teamB);
  await jobWhen(admin, job.id, 'cancelled');
  await expect.poll(() => site.accountsOf(ben)).toEqual([]);

  await site.createCourse('stay', [cem]);
  await admin.delete('/v1/courses/move');
  await expect.poll(() => list('associations', 'account')).not.toContain('move');
  await expect.poll(() => list('qos', 'name')).not.toContain('move');
  await synced(site.bursar);
  expect(await list('account', 'account')).not.toContain('move.');
  expect(await list('user', 'user,defaultaccount', `name=${ann},${cem}`)).toBe(`${cem}|${await site.accountsOf(cem)}`);

  await site.createCourse('move', [ann]);
  await site.jobOf(await site.sbatch(ann, '-p gpu -t 1 --mem=10', 'true'), 'completed');
});

test('nodes come from Slurm, and drains, labs and maintenance reach it', async () => {
  const { memoryBytes } = readSite(document).pools.get('gpu').nodes[0];
  const [gpu] = (await admin.get('/v1/nodes?pool=gpu')).items;
  expect(gpu).toMatchObject({
    gpuModel: 'rtx5060ti',
    total: { gpus: 2, memoryBytes: memoryBytes - (memoryBytes % 2 ** 20) },
  });

  const stateOfCpu = () => slurm.run('sinfo', '-hN', '-n', 'cpu', '-o', '%T %E');
  await admin.post('/v1/nodes/cpu/drain?reason=New%20fan');
  await expect.poll(stateOfCpu).toBe('drained bursar: New fan');
  await admin.post('/v1/nodes/cpu/resume');
  await expect.poll(stateOfCpu).toMatch(/^idle/);

  const [member, outsider] = slurm.users.add(2);
  await site.createCourse('exam', [member]);
  await site.createCourse('other', [outsider]);
  const lab = await admin.post('/v1/reservations', {
    name: 'Exam',
    account: 'exam_jupyter',
    seats: 2,
    starts: 'now',
    duration: '1h',
  });
  const starts = new Date(Date.now() + 86_400_000).toISOString();
  await admin.post('/v1/maintenance-windows', { name: 'Power', starts, duration: '2h' });
  await synced(site.bursar);
  expect(await slurm.run('scontrol', '-o', 'show', 'reservation')).toMatch(
    /Duration=02:00:00 Nodes=(cpu,gpu|gpu,cpu) .*MAINT/,
  );

  const kept = await admin.post('/v1/jobs', { user: outsider, account: 'other_jobs', command: ['true'] });
  const seated = await admin.post('/v1/jobs', { user: member, account: 'exam_jupyter', command: ['true'] });
  await jobWhen(admin, seated.id, 'completed');
  expect((await admin.get(`/v1/jobs/${kept.id}`)).state).toBe('waiting');

  // Slurm refuses to delete a reservation in which a job runs.
  const staying = await admin.post('/v1/jobs', { user: member, account: 'exam_jobs', command: ['sleep', '600'] });
  await jobWhen(admin, staying.id, 'running');
  await admin.delete(`/v1/reservations/${lab.id}`);
  await jobWhen(admin, kept.id, 'completed');
  await synced(site.bursar);
  expect((await admin.get(`/v1/jobs/${staying.id}`)).state).toBe('running');
});
