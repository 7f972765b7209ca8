import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { startBursar } from '../support/bursar.ts';
import { cli } from '../support/cli.ts';
import { course, smallSite } from '../support/fixtures.ts';
import { jobWhen, until } from '../support/wait.ts';

let bursar;
let admin;

beforeAll(async () => {
  bursar = await startBursar({ site: smallSite() });
  admin = bursar.admin;
  await admin.post('/v1/courses', course('lab', { students: ['caplena'] }));
  await admin.post('/v1/courses', course('other', { students: ['capomar', 'capolga'] }));
});
afterEach(() => bursar.cancelUnfinished());
afterAll(() => bursar?.stop());

const submit = (user, account, changes = {}) =>
  admin.post('/v1/jobs', { user, account, command: ['sleep', '600'], ...changes });
const waitsFor = (job, reason) =>
  jobWhen(admin, job.id, (seen) => seen.state === 'waiting' && reason.test(seen.reason));
const gpuPool = async () => (await admin.get('/v1/pools')).items.find(({ name }) => name === 'gpu');

test('pools and nodes show what runs, and a waiting job has a reason, a place and an estimate', async () => {
  expect(await gpuPool()).toMatchObject({
    total: { gpus: 1 },
    free: { gpus: 1 },
    gpuModels: [{ model: 'rtx5060ti', free: 1 }],
  });
  const first = await jobWhen(admin, (await submit('capomar', 'other_jobs')).id, 'running');
  const second = await waitsFor(await submit('capolga', 'other_jobs'), /has room/);
  expect(second.queuePosition).toBe(1);
  expect(Date.parse(second.expectedStartAt) - Date.parse(first.runs[0].startedAt)).toBe(3_600_000);
  expect(await gpuPool()).toMatchObject({
    free: { gpus: 0 },
    preemptible: { gpus: 1 },
    runningJobs: 1,
    waitingJobs: 1,
  });

  const student = await bursar.as('user', 'capolga');
  expect((await student.get('/v1/nodes')).items).toMatchObject([
    { name: 'cpu', state: 'idle', total: { cpus: 12 } },
    { name: 'gpu', state: 'busy', used: { gpus: 1 } },
  ]);
});

test('a drained node keeps its job, a failed one loses it free of charge, and resuming restarts it', async () => {
  const { id } = await jobWhen(admin, (await submit('capomar', 'other_jobs')).id, 'running');
  expect(await admin.post('/v1/nodes/gpu/drain?reason=fan')).toMatchObject({
    state: 'draining',
    reason: 'fan',
    runningJobs: 1,
  });
  await admin.post('/v1/nodes/gpu/fail');
  expect((await waitsFor({ id }, /out of service/)).runs).toMatchObject([{ outcome: 'lost', chargedSeconds: 0 }]);
  await admin.post('/v1/nodes/gpu/resume');
  expect((await jobWhen(admin, id, 'running')).runs).toHaveLength(2);
  expect((await admin.call('POST', '/v1/nodes/nowhere/drain')).status).toBe(404);
});

test('a job waits out a maintenance window, and starts when it ends', async () => {
  const window = await admin.post('/v1/maintenance-windows', {
    name: 'Firmware',
    starts: 'now',
    duration: '3s',
    pool: 'gpu',
  });
  expect(window.nodes).toEqual(['gpu']);
  const { runs } = await jobWhen(admin, (await submit('capomar', 'other_jobs')).id, 'running');
  expect(Date.parse(runs[0].startedAt)).toBeGreaterThanOrEqual(Date.parse(window.sessions[0].endsAt));
});

test('a reservation keeps its seat for its course, with a longer runtime, until it is cancelled', async () => {
  const exam = { name: 'Exam', account: 'lab_jupyter', seats: 1, starts: 'now', duration: '4h', maxRuntime: '3h' };
  expect((await admin.call('POST', '/v1/reservations?dryRun=true', exam)).status).toBe(200);
  const { id } = await admin.post('/v1/reservations', exam);
  expect((await admin.get('/v1/reservations?course=lab')).items).toMatchObject([{ id, nodes: ['gpu'], seatsHeld: 1 }]);
  expect((await admin.call('POST', '/v1/reservations', exam)).body).toMatchObject({
    code: 'reservation_clash',
    clashesWith: [id],
  });
  expect((await gpuPool()).free.gpus).toBe(0);

  const outsider = await waitsFor(await submit('capomar', 'other_jupyter'), /reservation/);
  const examinee = await jobWhen(admin, (await submit('caplena', 'lab_jupyter')).id, 'running');
  expect(examinee.timeLimitSeconds).toBe(3 * 3600);

  await admin.delete(`/v1/jobs/${examinee.id}`);
  await admin.delete(`/v1/reservations/${id}`);
  await jobWhen(admin, outsider.id, 'running');
});

test('a reservation ends with its course, and returns with it', async () => {
  await admin.post('/v1/courses', course('brief'));
  const lab = { name: 'Lab', account: 'brief_jupyter', seats: 1, starts: 'now', duration: '4h' };
  const { id } = await admin.post('/v1/reservations', lab);
  const outsider = await waitsFor(await submit('capomar', 'other_jupyter'), /reservation/);

  await admin.delete('/v1/courses/brief');
  await jobWhen(admin, outsider.id, 'running');
  expect((await admin.get('/v1/reservations')).items).toEqual([]);

  await admin.put('/v1/courses/brief', course('brief'));
  expect((await admin.get('/v1/reservations')).items).toMatchObject([{ id }]);
  await admin.delete(`/v1/reservations/${id}`);
  await admin.delete('/v1/courses/brief');
});

test('the engine starts nothing while another scheduler holds its lease, and takes over afterwards', async () => {
  const lock = "hashtext('scheduler.local-engine')";
  const holders = `select pid from pg_locks where locktype = 'advisory' and objid = ${lock}::oid`;
  const rival = bursar.sql(`select pg_advisory_lock(${lock}); select pg_sleep(120)`).catch(() => {});
  await until('the rival waits for the lock', async () => (await bursar.sql(holders)).length === 2);
  const endHolder = () => bursar.sql(`select pg_terminate_backend(pid, 10000) from (${holders} and granted) as holder`);
  await endHolder();

  const job = await waitsFor(await submit('capomar', 'other_jobs'), /about to start/);
  const [{ now }] = await bursar.sql('select now() from pg_sleep(0.5)');
  await endHolder();
  await rival;
  const { runs } = await jobWhen(admin, job.id, 'running');
  expect(Date.parse(runs[0].startedAt)).toBeGreaterThan(now.getTime());
});

test('a forecast sets a course against the running ones, and repeats with its seed', async () => {
  const planned = course('next', { expected: { students: 12, concurrency: 0.5 }, teams: { size: 2 }, reserve: '10h' });
  const student = await bursar.as('user', 'capolga');
  const forecast = await student.post('/v1/forecasts', planned);
  expect(forecast).toMatchObject({
    ...{ students: 12, teamSize: 2 },
    hours: [{ pool: 'gpu', promisedSeconds: 610 * 3600, existingSeconds: 52 * 7 * 86_400 }],
    storage: { promisedBytes: 12 * 120e9, promisedToOthersBytes: 3 * 120e9, existingBytes: expect.any(Number) },
  });
  expect(forecast.hours[0].promisedToOthersSeconds / 3600).toBeCloseTo(300, 0);
  expect(forecast.deadline.startAtOnceShare).toBeLessThan(forecast.ordinary.startAtOnceShare);
  expect((await admin.post('/v1/forecasts', planned)).deadline).toEqual(forecast.deadline);

  const { body } = await admin.call('POST', '/v1/forecasts', course('next', { jobTypes: { quantum: {} } }));
  expect(body.errors.map(({ path }) => path)).toEqual(['jobTypes.quantum', 'expected.students']);
});

test('bursar simulate replays a trace on the first pool', async () => {
  const trace = join(bursar.dir, 'two.swf');
  writeFileSync(trace, [1, 2].map((job) => `${job} 0 -1 100 4 -1 -1 4 200 -1 1 1 1 -1 -1 -1 -1 -1\r\n`).join(''));
  const { stdout } = await cli({})('simulate', '--site', join(bursar.dir, 'site.yaml'), '--trace', trace, '--json');
  expect(JSON.parse(stdout)).toEqual({
    jobs: 2,
    meanWaitSeconds: 50,
    maxWaitSeconds: 100,
    meanBoundedSlowdown: 1.5,
    utilisation: 1,
  });
});
