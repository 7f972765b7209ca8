import { existsSync, readdirSync, renameSync, rmSync, utimesSync } from 'node:fs';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import pg from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { fingerprint, listing } from '../../services/storage/tree/tree.fixtures.ts';
import { startBursar } from '../support/bursar.ts';
import { course } from '../support/fixtures.ts';
import { olderThan, siteWith, storageOf, writeAsOwner } from '../support/storage.ts';
import { jobWhen, until } from '../support/wait.ts';

const retention = [{ below: '100KB', maxAge: '7d' }, { maxAge: '1s' }];
const LARGE = 'x'.repeat(200_000);

let bursar;
let admin;
let storage;
beforeAll(async () => {
  bursar = await startBursar({ site: siteWith({ scratch: { retention } }) });
  ({ admin } = bursar);
  storage = storageOf(bursar);
  const students = ['large', 'small', 'waiter', 'runner', 'held', 'toucher', 'victim', 'broken', 'mover'];
  await admin.post('/v1/courses', course('aml', { students }));
});
afterAll(() => bursar?.stop());

const scratch = (login, name = '') => storage.path('scratch', login, name);

async function fill(login, names = ['data'], content = LARGE) {
  writeAsOwner(scratch(login), names, content);
  await olderThan(1, scratch(login, names.at(-1)));
}

test("the forecast, the preview and the sweep name the same files, by each person's tier", async () => {
  writeAsOwner(scratch('small'), ['notes']);
  await fill('large', ['a/one', 'a/two', 'three']);
  const large = await bursar.as('user', 'large');
  const paths = ['three', 'a/one', 'a/two', 'a/'];

  const forecast = await until('a forecast', async () => {
    const answer = await large.get('/v1/users/large/scratch');
    return answer.tonight?.deletedFiles === 3 && answer;
  });
  expect(forecast).toMatchObject({ measuredAt: expect.any(String), tonight: { paths, maxAgeSeconds: 1 } });

  const before = fingerprint(scratch(''));
  const preview = await storage.sweep('?dryRun=true');
  expect(fingerprint(scratch(''))).toEqual(before);
  expect(await storage.recordOf(preview, 'large')).toMatchObject({ paths, pathsComplete: true });

  const sweep = await storage.sweep();
  expect(sweep).toMatchObject({
    state: 'done',
    users: 9,
    usersDone: 9,
    deletedFiles: 3,
    freedBytes: preview.freedBytes,
  });
  expect(sweep.freedBytes).toBeGreaterThanOrEqual(600_000);
  expect(listing(scratch('large'))).toEqual([]);
  expect(listing(scratch('small'))).toEqual(['notes']);
  expect((await large.get('/v1/users/large/scratch/sweeps')).items).toMatchObject([{ sweepId: sweep.id, paths }]);
});

test('Postgres knows the size of a sweep once it is done, and so can page through its report', async () => {
  const { id, users } = await storage.sweep('?dryRun=true');
  const [explained] = await bursar.sql(`explain (format json) select from storage.sweep_record where sweep_id = ${id}`);
  expect(explained['QUERY PLAN'][0].Plan['Plan Rows']).toBe(users);
});

test("a preempted job's checkpoint stays while it waits, a hold keeps files, and a broken tree stops nobody", async () => {
  const sleeper = { command: ['sleep', '600'] };
  const batch = await admin.post('/v1/jobs', { user: 'waiter', account: 'aml_jobs', ...sleeper });
  await jobWhen(admin, batch.id, 'running');
  writeAsOwner(scratch('waiter'), ['checkpoint'], LARGE);
  await admin.post('/v1/jobs', { user: 'runner', account: 'aml_jupyter', ...sleeper });
  await jobWhen(admin, batch.id, 'waiting');
  await admin.put(`/v1/storage/directories/${(await storage.directory('held', 'scratch')).id}/hold`, {
    reason: 'inquiry',
  });
  expect(await storage.list('held=true')).toMatchObject([{ user: 'held', area: 'scratch' }]);
  writeAsOwner(scratch('held'), ['evidence'], LARGE);
  await fill('large');
  renameSync(scratch('broken'), storage.path('elsewhere'));

  const sweep = await storage.sweep();
  expect(sweep).toMatchObject({ state: 'done', deletedFiles: 1, usersWithProblems: 2 });
  expect((await storage.recordOf(sweep, 'broken')).problem).toContain('ENOENT');
  expect(listing(scratch('waiter'))).toEqual(['checkpoint']);
  expect(listing(scratch('held'))).toEqual(['evidence']);
  const held = await bursar.as('user', 'held');
  expect((await storage.recordOf(sweep, 'held')).problem).toBe('It is on hold.');
  expect((await held.get('/v1/users/held/scratch/sweeps')).items[0]).toMatchObject({
    sweepId: sweep.id,
    problem: null,
  });
  await expect.poll(async () => (await held.get('/v1/users/held/scratch')).tonight?.paths).toEqual(['evidence']);

  await bursar.cancelUnfinished();
  await storage.sweep();
  expect(listing(scratch('waiter'))).toEqual([]);
});

test('a sweep that is killed midway finishes on restart, by the tier that it first measured', async () => {
  // The sweep is held before its last write. The part that it is not to reach stands by in another directory.
  await fill('victim', ['crumb'], 'x');
  renameSync(scratch('victim'), storage.path('rest'));
  await admin.post('/v1/storage/checks');
  await fill('victim', ['bulk']);
  const blocker = new pg.Client(bursar.databaseUrl);
  await blocker.connect();
  await blocker.query('begin; lock storage.usage in share mode');
  const { id } = await admin.post('/v1/storage/sweeps');
  await until('the bulk is gone', () => !existsSync(scratch('victim', 'bulk')));
  renameSync(storage.path('rest'), scratch('victim'));
  await bursar.crash('storage');
  await blocker.end();

  const sweep = await storage.sweepWhenOver(id);
  expect(sweep).toMatchObject({ state: 'done', usersDone: sweep.users });
  expect(await storage.recordOf(sweep, 'victim')).toMatchObject({ maxAgeSeconds: 1, paths: ['crumb'] });
  expect(listing(scratch('victim'))).toEqual([]);
});

test('a tree that is moved in from home gets its full time, in the forecast, the preview and the sweep', async () => {
  const home = (name = '') => storage.path('home', 'mover', name);
  writeAsOwner(home(), ['results/run/data'], LARGE);
  await fill('mover', ['inbox/stale']);
  // The job fixes the instant that ages count back from, however slowly the sweeps follow the move.
  const job = await admin.post('/v1/jobs', { user: 'mover', account: 'aml_jobs', command: ['sleep', '600'] });
  renameSync(home('results'), scratch('mover', 'results'));
  const paths = ['inbox/stale', 'inbox/'];
  // As on a volume that an earlier version set up.
  rmSync(scratch('.bursar', 'census'), { recursive: true });

  await expect.poll(async () => (await admin.get('/v1/users/mover/scratch')).tonight?.usedBytes).toBeGreaterThan(4e5);
  expect((await admin.get('/v1/users/mover/scratch')).tonight.paths).toEqual(paths);
  for (const query of ['?dryRun=true', ''])
    expect(await storage.recordOf(await storage.sweep(query), 'mover')).toMatchObject({ paths, problem: null });

  await admin.delete(`/v1/jobs/${job.id}`);
  await jobWhen(admin, job.id, 'cancelled');
  await olderThan(1, scratch('mover', 'results'));
  renameSync(scratch('mover', 'results'), scratch('mover', 'renamed'));
  expect((await storage.recordOf(await storage.sweep(), 'mover')).paths).toContain('renamed/run/data');
});

test('refreshing timestamps is reported with evidence, and deletes nothing', async () => {
  const names = Array.from({ length: 12 }, (_, index) => `set/${index}`);
  await fill('toucher', names);
  // An unfinished job keeps the files, however slowly the sweeps follow the touches.
  const touch = () => names.forEach((name) => void utimesSync(scratch('toucher', name), new Date(), new Date()));
  touch();
  await admin.post('/v1/jobs', { user: 'toucher', account: 'aml_jobs', command: ['sleep', '600'] });
  for (let night = 0; night < 3; night++) {
    touch();
    await storage.sweep();
  }

  const { items } = await admin.get('/v1/storage/keep-alive');
  expect(items).toMatchObject([{ user: 'toucher', files: 12, bytes: 2_400_000 }]);
  expect(items[0].evidence[0]).toMatchObject({ path: expect.stringMatching(/^set\//), contentUnchanged: true });
  expect(readdirSync(scratch('toucher', 'set'))).toHaveLength(12);
});

test.each([
  ['the clock has jumped', 'clock_jumped', "update storage.clock_reading set at = at - interval '30 days'"],
  [
    'the membership data is empty',
    'membership_empty',
    'create table storage.lost as table storage.member; delete from storage.member',
  ],
])('when %s, nothing is deleted and it is reported', async (_, reason, fault) => {
  await bursar.sql(fault);
  await fill('large');
  await admin.post('/v1/storage/checks');

  expect(await storage.sweep()).toMatchObject({ state: 'failed', deletedFiles: 0, error: expect.any(String) });
  expect(await storage.halts()).toEqual([reason]);
  expect(await admin.get('/metrics/storage')).toContain(`bursar_storage_halted{reason="${reason}"} 1`);
  expect(listing(scratch('large'))).toEqual(['data']);

  if (reason === 'clock_jumped') await admin.delete('/v1/storage/halts/clock_jumped');
  else await bursar.sql('insert into storage.member table storage.lost');
  expect(await storage.sweep()).toMatchObject({ state: 'done', deletedFiles: 1 });
});

test('no sweep is announced for scratch that Bursar may not sweep', async () => {
  const { id } = await storage.directory('small', 'scratch');
  await admin.put(`/v1/storage/directories/${id}/custody`, { custody: 'quota' });
  expect(await admin.get('/v1/users/small/scratch')).toMatchObject({ nextSweepAt: null, tonight: null });
});

test('sweeps go on while Redis does not answer', async () => {
  const redis = bursar.pidOf('redis');
  process.kill(redis, 'SIGSTOP');
  onTestFinished(() => void process.kill(redis, 'SIGCONT'));
  await storage.sweep();
  await fill('large');
  expect(await storage.sweep()).toMatchObject({ state: 'done', deletedFiles: 1 });
});

test('three missed nights are made up for by one sweep, and the next is set in BullMQ for the same instant', async () => {
  const { nextSweepAt } = await admin.get('/v1/storage');
  await bursar.sql("update storage.schedule set due_at = due_at - interval '3 days'");
  await storage.sweep('?dryRun=true');
  const nightly = async () => (await admin.get('/v1/storage/sweeps')).items.filter((sweep) => sweep.nightly);
  await expect.poll(nightly).toMatchObject([{ state: 'done' }]);
  await storage.sweep('?dryRun=true');

  expect(await nightly()).toHaveLength(1);
  expect((await admin.get('/v1/storage')).nextSweepAt).toBe(nextSweepAt);
  const connection = new Redis(bursar.redisUrl);
  const schedulers = await new Queue('sweeps', { connection, prefix: 'bursar' }).getJobSchedulers();
  connection.disconnect();
  expect(schedulers).toMatchObject([{ tz: 'Europe/Zurich', next: Date.parse(nextSweepAt) }]);
});
