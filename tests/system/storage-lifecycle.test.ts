import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { listing } from '../../services/storage/tree/tree.fixtures.ts';
import { startBursar } from '../support/bursar.ts';
import { course } from '../support/fixtures.ts';
import { inSeconds, siteWith, storageOf, writeAsOwner } from '../support/storage.ts';
import { jobWhen, until } from '../support/wait.ts';

const settings = { home: { quota: '100KB' }, scratch: { retention: [{ maxAge: '1s' }] } };

let bursar;
let admin;
let storage;
beforeAll(async () => {
  bursar = await startBursar({ site: siteWith(settings) });
  ({ admin } = bursar);
  storage = storageOf(bursar);
  await bursar.sql(`create table accounts.sent (like accounts.outbox);
    create function accounts.keep() returns trigger language plpgsql as $$
      begin insert into accounts.sent select new.*; return null; end $$;
    create trigger keep after insert on accounts.outbox for each row execute function accounts.keep()`);
});
afterAll(() => bursar?.stop());

const home = (login, name = '') => storage.path('home', login, name);
const leave = (tag, login) => admin.delete(`/v1/courses/${tag}/members/${login}`);
const enrol = (tag, login, body = {}) => admin.put(`/v1/courses/${tag}/members/${login}`, body);
const deleted = (query) => until(`all of ${query} is deleted`, async () => (await storage.list(query)).length === 0);

/** Puts something with an end that is about to pass, and again with a later one if that passed on the way. */
async function putEndingSoon(path, bodyWith) {
  let seconds = 0.25;
  await until('it is accepted', () => {
    seconds *= 2;
    return admin.put(path, bodyWith(inSeconds(seconds)));
  });
}

test('a home lasts as long as any membership, comes back with its owner, and is deleted in the end', async () => {
  for (const tag of ['one', 'two']) await admin.post('/v1/courses', course(tag, { students: ['anna'] }));
  writeAsOwner(home('anna'), ['thesis']);
  await leave('one', 'anna');
  expect(listing(home('anna'))).toEqual(['thesis']);

  await leave('two', 'anna');
  expect([home('anna'), storage.path('scratch/anna')].filter(existsSync)).toEqual([]);
  const { state, deleteAfter } = await storage.directory('anna', 'home');
  expect([state, Math.round((Date.parse(deleteAfter) - Date.now()) / 86_400_000)]).toEqual(['set_aside', 14]);

  await enrol('one', 'anna');
  expect(listing(home('anna'))).toEqual(['thesis']);

  await leave('one', 'anna');
  const { id, path } = await storage.directory('anna', 'home');
  await admin.put(`/v1/storage/directories/${id}/hold`, { reason: 'appeal' });
  await storage.ageSetAside();
  await deleted('user=anna&area=scratch');
  expect(listing(path)).toEqual(['thesis']);

  await admin.delete(`/v1/storage/directories/${id}/hold`);
  await deleted('user=anna');
  await expect.poll(() => listing(home('.bursar')).filter((name) => name.includes('thesis'))).toEqual([]);
  await enrol('one', 'anna');
  expect(listing(home('anna'))).toEqual([]);
});

test("a course ends by the clock and is revived whole, and a reused tag's folders outlive last year's", async () => {
  const aml = course('aml', { workspace: { each: '1GB' }, teams: { members: { team01: ['ben'] } } });
  const [folder, workspace] = [storage.path('courses/aml'), storage.path('workspaces/aml/team01')];
  await admin.post('/v1/courses', aml);
  for (const path of [folder, workspace, home('ben')]) writeFileSync(join(path, 'last-year'), '');

  await putEndingSoon('/v1/courses/aml', (ends) => ({ ...aml, ends }));
  await expect.poll(() => [folder, workspace, home('ben')].filter(existsSync)).toEqual([]);
  await admin.put('/v1/courses/aml', aml);
  for (const path of [folder, workspace, home('ben')]) expect(listing(path)).toEqual(['last-year']);

  await admin.delete('/v1/courses/aml');
  await admin.post('/v1/courses', { ...aml, teams: { members: { team01: ['cleo'] } } });
  for (const path of [folder, workspace]) writeFileSync(join(path, 'this-year'), '');
  expect(await storage.list('course=aml&state=set_aside')).toHaveLength(2);

  await storage.ageSetAside();
  await deleted('state=set_aside');
  for (const path of [folder, workspace]) expect(listing(path)).toEqual(['this-year']);
});

test('nothing is deleted that accounts does not confirm as ended', async () => {
  await admin.post('/v1/courses', course('stale', { students: ['dora'] }));
  await bursar.sql(
    "update storage.member set left_at = now() where person_id = (select id from storage.person where login = 'dora')",
  );
  await admin.post('/v1/storage/checks');
  await storage.ageSetAside();

  await expect
    .poll(() => storage.directory('dora', 'home'))
    .toMatchObject({ state: 'set_aside', problem: expect.stringContaining('does not confirm') });
});

test("far more homes than ended courses explain wait for an admin's word", async () => {
  const students = Array.from({ length: 6 }, (_, index) => `dropped${index}`);
  await admin.post('/v1/courses', course('pruned', { students }));
  await admin.post('/v1/courses', course('over', { students: ['emil'] }));
  await admin.put('/v1/courses/pruned?prune=true&force=true', course('pruned', { students: ['stayer'] }));
  await admin.delete('/v1/courses/over');
  await storage.ageSetAside();

  await deleted('user=emil');
  expect(await storage.halts()).toEqual(['too_many']);
  expect(await storage.list('user=dropped0')).toMatchObject([{ state: 'set_aside' }, { state: 'set_aside' }]);

  await admin.delete('/v1/storage/halts/too_many');
  await deleted('user=dropped0');
});

test("an erased person's directories and records go at once", async () => {
  await admin.post('/v1/courses', course('left', { students: ['gone'], workspace: {} }));
  const [{ id }] = await bursar.sql("select id from storage.person where login = 'gone'");
  await storage.sweep();
  await leave('left', 'gone');
  await admin.delete('/v1/users/gone');

  await expect.poll(() => listing(storage.path()).filter((path) => path.includes('gone'))).toEqual([]);
  expect(await bursar.sql('select from storage.sweep_record where person_id = $1', [id])).toEqual([]);
});

test('a directory that Bursar did not make is left alone until an admin adopts it, and then entrusts it', async () => {
  const theirs = storage.path('scratch/fred');
  mkdirSync(theirs, { mode: 0o751 });
  await admin.post('/v1/courses', course('foreign', { students: ['fred'] }));
  const { id, ...view } = await storage.directory('fred', 'scratch');
  expect(view).toMatchObject({ custody: 'none', usedBytes: null });
  writeFileSync(join(theirs, 'data'), 'x');
  const exception = { quota: '1GB', until: inSeconds(3600) };
  expect((await admin.call('PUT', '/v1/users/fred/storage/scratch/exception', exception)).body.code).toBe(
    'not_adopted',
  );

  await admin.put(`/v1/storage/directories/${id}/custody`, { custody: 'quota' });
  await expect.poll(async () => (await storage.directory('fred', 'scratch')).usedBytes).toBeGreaterThan(0);
  expect(await storage.recordOf(await storage.sweep(), 'fred')).toBeUndefined();
  await leave('foreign', 'fred');
  expect(listing(theirs)).toEqual(['data']);

  await enrol('foreign', 'fred');
  await admin.put(`/v1/storage/directories/${id}/custody`, { custody: 'full' });
  await leave('foreign', 'fred');
  expect(existsSync(theirs)).toBe(false);
});

test.each([
  ['before', 'early', (staged, path) => renameSync(path, staged)],
  ['after', 'late', () => {}],
])("a crash just %s a new directory is renamed into place leaves it Bursar's own", async (_, login, rewind) => {
  await admin.post('/v1/courses', course(login, { students: [login] }));
  const { id, path } = await storage.directory(login, 'home');
  const staged = home('.bursar/new', id);
  rewind(staged, path);
  await bursar.sql(
    `update storage.directory set move = json_build_object('root', root, 'path', path, 'state', 'live'), state = 'pending', path = $2 where id = $1`,
    [id, staged],
  );
  await admin.post('/v1/storage/checks');

  expect(await storage.directory(login, 'home')).toMatchObject({ path, state: 'live', custody: 'full' });
  expect([existsSync(path), existsSync(staged)]).toEqual([true, false]);
});

test('a crash just after a home is set aside does not lose it, even if its path has been filled again', async () => {
  await admin.post('/v1/courses', course('refilled', { students: ['gus'] }));
  writeAsOwner(home('gus'), ['thesis']);
  await leave('refilled', 'gus');
  const { id } = await storage.directory('gus', 'home');
  mkdirSync(home('gus'));
  await bursar.sql(
    `update storage.directory set move = json_build_object('root', root, 'path', path, 'state', state), state = 'live', path = $2 where id = $1`,
    [id, home('gus')],
  );
  await admin.post('/v1/storage/checks');

  rmSync(home('gus'), { recursive: true, force: true });
  await enrol('refilled', 'gus');
  expect(listing(home('gus'))).toEqual(['thesis']);
});

test('a workspace past the total waits until the total is raised', async () => {
  const tight = course('tight', { workspace: { each: '1GB', total: '2GB' }, students: ['t1', 't2'] });
  await admin.post('/v1/courses', tight);
  await enrol('tight', 't3');
  expect(await storage.directory('t3', 'workspace')).toMatchObject({
    state: 'pending',
    problem: expect.stringContaining('2GB'),
  });
  expect(readdirSync(storage.path('workspaces/tight'))).toEqual(['t1', 't2']);

  await admin.put('/v1/courses/tight', { ...tight, workspace: { each: '1GB', total: '3GB' } });
  expect(await admin.get('/v1/courses/tight/storage')).toMatchObject({
    workspaceHandedOutBytes: 3e9,
    workspaceTotalBytes: 3e9,
  });
  expect(readdirSync(storage.path('workspaces/tight'))).toEqual(['t1', 't2', 't3']);
});

test('over a measured quota batch jobs are refused and notebooks are not, except while an exception lasts', async () => {
  await admin.post('/v1/courses', course('full', { students: ['hoarder'] }));
  const submit = (account) =>
    admin.call('POST', '/v1/jobs?dryRun=true', { user: 'hoarder', account, command: ['true'] });
  const refusal = async () => (await submit('full_jobs')).body.code;
  writeAsOwner(home('hoarder'), ['big'], 'x'.repeat(200_000));
  await expect.poll(async () => (await storage.directory('hoarder', 'home')).usedBytes).toBeGreaterThanOrEqual(200_000);
  expect(await storage.directory('hoarder', 'home')).toMatchObject({ quotaBytes: 100_000, enforced: false });
  await expect.poll(refusal).toBe('over_quota');
  expect((await submit('full_jupyter')).status).toBeLessThan(300);

  const exception = '/v1/users/hoarder/storage/home/exception';
  expect((await admin.call('PUT', exception, { quota: '1MB', until: '2020-01-01' })).status).toBe(400);
  expect(await admin.put(exception, { quota: '1MB', until: inSeconds(3600) })).toMatchObject({ quotaBytes: 1e6 });
  await expect.poll(refusal).toBeUndefined();
  await putEndingSoon(exception, (instant) => ({ quota: '1MB', until: instant }));
  await expect.poll(refusal).toBe('over_quota');
});

test('nobody is refused for what they cannot tidy while its volume is missing', async () => {
  const refusal = async () =>
    (await admin.call('POST', '/v1/jobs?dryRun=true', { user: 'hoarder', account: 'full_jobs', command: ['true'] }))
      .body.code;
  const moveVolume = async (from, to) => {
    renameSync(storage.path(from), storage.path(to));
    await admin.post('/v1/storage/checks');
  };
  expect(await refusal()).toBe('over_quota');
  await moveVolume('home', 'away');
  await expect
    .poll(refusal)
    .toBeUndefined()
    .finally(() => moveVolume('away', 'home'));
  await expect.poll(refusal).toBe('over_quota');
});

test("a full workspace stops batch jobs only while one can get in, though a classmate's extension keeps it", async () => {
  const people = { teams: { members: { owls: ['hana'] } }, students: ['ivo', 'resitter'] };
  await admin.post('/v1/courses', course('past', { ends: inSeconds(3600), workspace: { each: '100KB' }, ...people }));
  await admin.post('/v1/courses', course('next', { students: ['hana', 'ivo'] }));
  const refusalOf = async (user) =>
    (await admin.call('POST', '/v1/jobs?dryRun=true', { user, account: 'next_jobs', command: ['true'] })).body.code;
  const refusals = () => Promise.all(['hana', 'ivo'].map(refusalOf));
  for (const name of ['owls', 'ivo']) writeFileSync(storage.path('workspaces/past', name, 'big'), 'x'.repeat(200_000));
  await expect.poll(() => admin.get('/v1/courses/past/storage').then(refusals)).toEqual(['over_quota', 'over_quota']);

  await enrol('past', 'resitter', { extendedTo: inSeconds(7200) });
  await admin.delete('/v1/courses/past');
  expect(listing(storage.path('workspaces/past/owls'))).toEqual(['big']);
  // Anyone's going over a quota has the standings looked at now, and not within a minute.
  writeAsOwner(home('resitter'), ['big'], 'x'.repeat(200_000));
  await expect.poll(() => admin.get('/v1/users/resitter/storage').then(refusals)).toEqual([undefined, undefined]);
});

test("a site's own quota program is given limits and asked for usage, and its failure is reported", async () => {
  const program = join(bursar.dir, 'quota-program');
  const script = (body) => writeFileSync(program, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  await admin.post('/v1/courses', course('ceph', { folder: { quota: '5GB' }, students: ['ida'] }));
  script('echo "no such pool" >&2; exit 1');
  await storage.configure({ ...settings, course: { quotaDriver: program } });
  expect(await storage.directory('ida', 'course')).toMatchObject({
    enforced: false,
    problem: expect.stringContaining('no such pool'),
  });

  script('case $1 in limit) cat >>"$0.log" ;; usage) while read -r id rest; do echo "$id 4242"; done ;; esac');
  await admin.post('/v1/storage/checks');
  expect(readFileSync(`${program}.log`, 'utf8')).toContain(`\t-\t5000000000\t${storage.path('courses/ceph')}\n`);
  await expect
    .poll(() => storage.directory('ida', 'course'))
    .toMatchObject({ enforced: true, usedBytes: 4242, problem: null });
});

test('homes follow a change of path, and jobs find them under both the new path and the old', async () => {
  await admin.post('/v1/courses', course('moving', { students: ['jo', 'away'] }));
  for (const login of ['jo', 'away']) writeAsOwner(home(login), ['notes'], 'kept');
  await leave('moving', 'away');
  await storage.configure({ ...settings, home: { path: 'users' } });

  expect(await storage.directory('jo', 'home')).toMatchObject({ path: storage.path('users/jo'), custody: 'full' });
  expect(realpathSync(home('jo'))).toBe(storage.path('users/jo'));
  const { id } = await admin.post('/v1/jobs', {
    user: 'jo',
    account: 'moving_jobs',
    command: ['sh', '-c', 'cat notes; pwd'],
  });
  await jobWhen(admin, id, 'completed');
  expect(await admin.get(`/v1/jobs/${id}/output`)).toBe(`kept${storage.path('users/jo')}\n`);
  await enrol('moving', 'away');
  expect(listing(storage.path('users/away'))).toEqual(['notes']);

  await storage.configure(settings);
  expect(realpathSync(home('jo', 'notes'))).toBe(home('jo', 'notes'));
});

test("a stranger's directory at the new path is neither replaced nor taken for the home", async () => {
  const theirs = storage.path('crowded/jo');
  mkdirSync(theirs, { recursive: true });
  await storage.configure({ ...settings, home: { path: 'crowded' } });
  expect(await storage.directory('jo', 'home')).toMatchObject({
    path: home('jo'),
    problem: expect.stringContaining(theirs),
  });
  expect(listing(home('jo'))).toContain('notes');

  renameSync(home('jo'), storage.path('taken-away'));
  await admin.post('/v1/storage/checks');
  expect(await storage.directory('jo', 'home')).toMatchObject({ path: theirs, custody: 'none' });
  await storage.configure(settings);
});

test('an area that an admin has moved as a whole is known again at its new path', async () => {
  renameSync(storage.path('scratch'), storage.path('fast'));
  await storage.configure({ ...settings, scratch: { path: 'fast' } });
  expect(await storage.directory('jo', 'scratch')).toMatchObject({
    path: storage.path('fast/jo'),
    custody: 'full',
    problem: null,
  });
  expect(await storage.halts()).toEqual([]);
});

test('all of these events once more, in reverse order, change nothing', async () => {
  const places = async () =>
    (await storage.list('limit=1000')).map(({ id, path, state, custody }) => [id, path, state, custody]);
  const before = await places();
  const repeated = await bursar.sql(`insert into accounts.outbox (destination, topic, payload, request_id)
    select destination, topic, payload, 'again' from accounts.sent where destination = 'storage' order by created_at desc
    returning id`);
  await until('they are handled', async () => (await bursar.sql('select from accounts.outbox')).length === 0);

  expect(repeated.length).toBeGreaterThan(0);
  expect(await places()).toEqual(before);
});
