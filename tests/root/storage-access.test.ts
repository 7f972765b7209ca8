import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, linkSync, mkdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { listing } from '../../services/storage/tree/tree.fixtures.ts';
import { startBursar } from '../support/bursar.ts';
import { course } from '../support/fixtures.ts';
import { olderThan, siteWith, storageOf, writeAsOwner } from '../support/storage.ts';

const PEOPLE = ['student', 'teammate', 'classmate', 'loner', 'ta', 'tatwo', 'stranger'];

let bursar;
let storage;
const shells = {};
beforeAll(async () => {
  const paths = { course: { path: 'all courses' }, scratch: { retention: [{ maxAge: '1s' }] } };
  bursar = await startBursar({ site: siteWith(paths) });
  storage = storageOf(bursar);
  const teams = { members: { owls: ['student', 'teammate'], larks: ['classmate'] } };
  await bursar.admin.post(
    '/v1/courses',
    course('aml', { teams, tas: ['ta', 'tatwo'], students: ['loner'], workspace: {} }),
  );
  await bursar.admin.post('/v1/courses', course('other', { students: ['stranger'] }));
  for (const login of PEOPLE) shells[login] = await storage.shellOf(login);
});
afterAll(() => bursar?.stop());

const whoCan = (script, path) => PEOPLE.filter((login) => shells[login](script, path).status === 0);
const CLASS = PEOPLE.filter((login) => login !== 'stranger');

test.each([
  ['home/student', 'student', ['student'], ['student']],
  ['scratch/student', 'student', ['student'], ['student']],
  ['all courses/aml', 'ta', CLASS, ['ta', 'tatwo']],
  ['workspaces/aml/owls', 'student', ['student', 'teammate', 'ta', 'tatwo'], ['student', 'teammate', 'ta', 'tatwo']],
  ['workspaces/aml/loner', 'ta', ['loner', 'ta', 'tatwo'], ['loner', 'ta', 'tatwo']],
])(
  '%s is open to the right people, also for what %s makes there with a strict umask',
  (name, author, readers, writers) => {
    const path = storage.path(name);
    expect(
      shells[author](
        'umask 077; mkdir "$1/sub"; echo true >"$1/sub/file"; chmod +x "$1/sub/file"; chmod g+x "$1/sub/file"',
        path,
      ).stderr,
    ).toBe('');

    expect(whoCan('ls "$1"', path)).toEqual(readers);
    expect(whoCan('cat "$1/sub/file"; "$1/sub/file"', path)).toEqual(readers);
    expect(whoCan('echo true >>"$1/sub/file"', path)).toEqual(writers);
    expect(whoCan('touch "$1/new"; rm "$1/new"', path)).toEqual(writers);
    expect(whoCan('mv "$1" "$1-mine"', path)).toEqual([]);
  },
);

test('nobody can open a workspace to others, and someone who has left gets into neither theirs nor what is set aside', async () => {
  const workspace = storage.path('workspaces/aml/loner');
  expect(whoCan('chmod 777 "$1"', workspace)).toEqual([]);

  await bursar.admin.delete('/v1/courses/aml/members/loner');
  const asLeaver = await storage.shellOf('loner');
  const { path } = await storage.directory('loner', 'home');
  for (const closed of [workspace, path]) expect(asLeaver('ls "$1"', closed).stderr).toContain('Permission denied');
  await bursar.admin.put('/v1/courses/aml/members/loner', {});
});

test("a workspace of last year's that cannot be set aside does not shut this year's class out of theirs", async () => {
  const [stuck, current] = [storage.path('workspaces/nlp/former'), storage.path('workspaces/nlp/current')];
  await bursar.admin.post('/v1/courses', course('nlp', { students: ['former'], workspace: {} }));
  execFileSync('mount', ['--bind', stuck, stuck]);
  onTestFinished(() => void execFileSync('umount', [stuck]));
  await bursar.admin.delete('/v1/courses/nlp');
  await bursar.admin.post('/v1/courses', course('nlp', { students: ['current'], workspace: {} }));
  await bursar.admin.post('/v1/storage/checks');

  const asCurrent = await storage.shellOf('current');
  expect(asCurrent('ls "$1"', current).stderr).toBe('');
  expect(asCurrent('ls "$1"', stuck).stderr).toContain('Permission denied');
});

test('a TA finds and repairs course files that students cannot read, and nothing beyond the folder', async () => {
  const [folder, home] = [storage.path('all courses/aml'), storage.path('home/ta')];
  const bring =
    'umask 077; cd "$2"; mkdir data; echo x | tee data/set exam key >/dev/null; mv data "$1"; echo x >"$1/locked"; chmod 600 "$1/locked"';
  expect(shells.ta(bring, folder, home).stderr).toBe('');
  symlinkSync(join(home, 'exam'), join(folder, 'link'));
  linkSync(join(home, 'key'), join(folder, 'second-name'));
  const owls = storage.path('workspaces/aml/owls');
  expect(shells.student('echo x >"$1/diary"; chmod 600 "$1/diary"', owls).stderr).toBe('');
  expect(shells.ta('mv "$1/diary" "$2"', owls, folder).stderr).toBe('');
  const ta = await bursar.as('user', 'ta');
  const read = 'cat "$1/data/set" "$1/locked"';

  const found = await ta.post('/v1/courses/aml/storage/repairs?dryRun=true');
  expect(found.paths.sort()).toEqual(['data/', 'data/set', 'diary', 'locked', 'second-name']);
  expect(whoCan(read, folder)).toEqual(['ta']);

  expect(await ta.post('/v1/courses/aml/storage/repairs')).toMatchObject({ unreadable: 5, repaired: 3 });
  expect(whoCan(read, folder)).toEqual(CLASS);
  expect(whoCan('echo >>"$1/locked"', folder)).toEqual(['ta', 'tatwo']);
  expect(whoCan('cat "$1/diary"', folder)).toEqual(['student']);
  for (const name of ['exam', 'key']) expect(statSync(join(home, name)).mode & 0o777).toBe(0o600);
});

test("a sweep as the owner unlocks their directories, and leaves a bind mount and others' directories alone", async () => {
  const [top, outside] = [storage.path('scratch/teammate'), join(bursar.dir, 'outside')];
  writeAsOwner(top, ['a/old', 'mounted/hidden', 'read-only/old', 'sealed/old']);
  chmodSync(join(top, 'read-only'), 0o555);
  chmodSync(join(top, 'sealed'), 0);
  mkdirSync(outside);
  writeFileSync(join(outside, 'precious'), 'x');
  execFileSync('chown', ['-R', `--reference=${top}`, outside]);
  execFileSync('mount', ['--bind', outside, join(top, 'mounted')]);
  onTestFinished(() => void execFileSync('umount', [join(top, 'mounted')]));
  mkdirSync(join(top, 'roots'));
  writeFileSync(join(top, 'roots/file'), 'x');
  await olderThan(1, join(top, 'roots/file'));

  const preview = await storage.recordOf(await storage.sweep('?dryRun=true'), 'teammate');
  const record = await storage.recordOf(await storage.sweep(), 'teammate');
  expect(record).toMatchObject({
    deletedFiles: 3,
    paths: preview.paths,
    problem: expect.stringContaining('Left 2 alone'),
  });
  expect(listing(top)).toEqual(['mounted/', 'mounted/precious', 'roots/', 'roots/file']);
});

test('the home of a login that the host already had outlives their course', async () => {
  const [login, home] = [`bursar-st${process.pid}`, join(bursar.dir, 'host-home')];
  execFileSync('useradd', ['--create-home', '--skel', '/dev/null', '--home-dir', home, login]);
  onTestFinished(() => void execFileSync('userdel', [login]));
  writeAsOwner(home, ['life-work']);
  await bursar.admin.post('/v1/courses', course('brief', { students: [login, 'newcomer'] }));
  expect(await storage.directory(login, 'home')).toMatchObject({ path: home, custody: 'none' });

  await bursar.admin.delete('/v1/courses/brief');
  await storage.ageSetAside();
  await expect.poll(() => storage.list('user=newcomer')).toEqual([]);
  expect(listing(home)).toEqual(['life-work']);
  expect(existsSync(storage.path('scratch', login))).toBe(true);
});
