import { execFileSync, spawnSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { listing } from '../../services/storage/tree/tree.fixtures.ts';
import { removeTree, scratchDir, startBursar } from '../support/bursar.ts';
import { course } from '../support/fixtures.ts';
import { inSeconds, olderThan, siteWith, storageOf, writeAsOwner } from '../support/storage.ts';

/** BTRFS_IOC_QUOTA_CTL with the command for simple quotas, which tools before 6.7 cannot send. */
const ENABLE_SIMPLE_QUOTAS =
  'open my $d, "<", shift or die $!; ioctl $d, 0xc0109428, my $args = pack("QQ", 4, 0) or die $!';

const disks = scratchDir();
const [image, volume] = [join(disks, 'btrfs.img'), join(disks, 'volume')];
const mount = () => execFileSync('mount', ['-o', 'loop', image, volume]);
const settings = {
  home: { path: join(volume, 'home'), quota: '8MiB' },
  scratch: { path: join(volume, 'scratch'), retention: [{ maxAge: '1s' }] },
  workspace: { path: join(volume, 'work') },
};

let bursar;
let admin;
let storage;
beforeAll(async () => {
  chmodSync(disks, 0o755);
  mkdirSync(volume);
  execFileSync('truncate', ['-s', '1G', image]);
  execFileSync('mkfs.btrfs', ['-q', image]);
  mount();
  execFileSync('perl', ['-e', ENABLE_SIMPLE_QUOTAS, volume]);
  bursar = await startBursar({ site: siteWith(settings) });
  ({ admin } = bursar);
  storage = storageOf(bursar);
  const teams = { members: { owls: ['anna', 'ben'] } };
  await admin.post('/v1/courses', course('aml', { teams, students: ['cleo'], workspace: { each: '8MiB' } }));
});
afterAll(async () => {
  await bursar?.stop();
  spawnSync('umount', [volume]);
  removeTree(disks);
});

const FILL = 'dd if=/dev/zero of="$1" bs=64K count=$(($2 * 16)) conv=fsync status=none';
const EXCEEDED = 'Disk quota exceeded';

test("on btrfs a student's write past the limit fails, also in a subvolume of their own, until an exception raises it", async () => {
  const [anna, home] = [await storage.shellOf('anna'), join(volume, 'home/anna')];
  expect(await storage.directory('anna', 'home')).toMatchObject({
    enforced: true,
    quotaBytes: 8 * 2 ** 20,
    problem: null,
  });
  expect(anna(FILL, join(home, 'fits'), '4').stderr).toBe('');
  await expect
    .poll(async () => (await storage.directory('anna', 'home')).usedBytes)
    .toBeGreaterThanOrEqual(4 * 2 ** 20);

  expect(anna('btrfs subvolume create "$1/nested"', home).status).toBe(0);
  expect(anna(FILL, join(home, 'more'), '6').stderr).toContain(EXCEEDED);
  expect(anna('rm "$1/more"; sync "$1"', home).stderr).toBe('');
  expect(anna(FILL, join(home, 'nested/more'), '6').stderr).toContain(EXCEEDED);

  await admin.put('/v1/users/anna/storage/home/exception', { quota: '30MiB', until: inSeconds(3600) });
  expect(anna(FILL, join(home, 'more'), '6').stderr).toBe('');
});

test('teammates share one limit', async () => {
  const workspace = join(volume, 'work/aml/owls');
  expect((await storage.shellOf('anna'))(FILL, join(workspace, 'hers'), '5').stderr).toBe('');
  expect((await storage.shellOf('ben'))(FILL, join(workspace, 'his'), '5').stderr).toContain(EXCEEDED);
});

test('while the volume is not mounted nothing is made beneath it or deleted, and afterwards the work is caught up', async () => {
  writeAsOwner(join(volume, 'scratch/ben'), ['old']);
  await olderThan(1, join(volume, 'scratch/ben/old'));
  await admin.delete('/v1/courses/aml/members/anna');
  execFileSync('umount', ['--lazy', volume]);
  await admin.put('/v1/courses/aml/members/late', {});
  await storage.ageSetAside();

  expect(await storage.sweep()).toMatchObject({ state: 'failed', error: expect.stringContaining('mounted') });
  expect(await storage.halts()).toEqual(['not_mounted', 'not_mounted', 'not_mounted']);
  expect(await storage.directory('late', 'home')).toMatchObject({
    state: 'pending',
    problem: expect.stringContaining('mounted'),
  });
  expect(await storage.directory('anna', 'home')).toMatchObject({ state: 'set_aside' });
  expect(readdirSync(volume)).toEqual([]);

  mount();
  await expect.poll(() => storage.directory('late', 'home')).toMatchObject({ state: 'live', enforced: true });
  expect(await storage.sweep()).toMatchObject({ state: 'done', deletedFiles: 1 });
});

test('a deleted home takes its nested subvolume with it', async () => {
  await expect.poll(() => storage.list('user=anna&area=home')).toEqual([]);
  await expect.poll(() => readdirSync(join(volume, 'home/.bursar/trash'))).toEqual([]);
  expect(execFileSync('btrfs', ['subvolume', 'list', volume], { encoding: 'utf8' })).not.toMatch(/anna|nested/);
});

describe('after a power cut', () => {
  // Setting a quota on btrfs would flush everything.
  const measured = Object.entries(settings).map(([area, given]) => [area, { ...given, quotaDriver: 'measured' }]);
  beforeAll(() => storage.configure(Object.fromEntries(measured)));

  /** What a directory holds if the power goes just after `work`. The image has only what the filesystem wrote out. */
  async function leftIn(directory, work) {
    const afterCut = mkdtempSync(join(disks, 'cut-'));
    execFileSync('sync', ['--file-system', volume]);
    await work();
    execFileSync('cp', ['--sparse=always', image, `${afterCut}.img`]);
    execFileSync('mount', ['-o', 'loop', `${afterCut}.img`, afterCut]);
    onTestFinished(() => void execFileSync('umount', [afterCut]));
    return readdirSync(join(afterCut, directory));
  }

  test.each([
    ['has come back', 'late'],
    ['is new', 'newest'],
  ])('a home that %s is still in its place', async (_, login) => {
    if (login === 'late') await admin.delete('/v1/courses/aml/members/late');
    expect(await leftIn('home', () => admin.put(`/v1/courses/aml/members/${login}`, {}))).toContain(login);
  });

  test('a home whose move was finished after a crash is still where it went', async () => {
    const { id, path } = await storage.directory('newest', 'home');
    const staged = join(volume, 'home/.bursar/new', id);
    renameSync(path, staged);
    const interrupt = `update storage.directory
      set move = json_build_object('root', root, 'path', path, 'state', state), state = 'pending', path = $2 where id = $1`;
    await bursar.sql(interrupt, [id, staged]);
    expect(await leftIn('home', () => admin.post('/v1/storage/checks'))).toContain('newest');
  });

  test('a home that is on record as deleted is not back among those set aside', async () => {
    await admin.delete('/v1/courses/aml/members/newest');
    const left = await leftIn('home/.bursar/set-aside', async () => {
      await storage.ageSetAside();
      await expect.poll(() => storage.list('user=newest&area=home')).toEqual([]);
    });
    expect(left).toEqual([]);
  });
});

test("while an area's new volume is not mounted, what lies on the old one stays with the site's quota program", async () => {
  const program = join(disks, 'quota-program');
  writeFileSync(program, '#!/bin/sh\ncat >/dev/null\n', { mode: 0o755 });
  const drivers = () => bursar.sql("select distinct quota_driver from storage.directory where area = 'scratch'");
  const scratch = { ...settings.scratch, quota: '5MiB', quotaDriver: program };
  await storage.configure({ ...settings, scratch });
  const before = await drivers();

  const unmounted = join(disks, 'new');
  await storage.configure({ ...settings, scratch: { ...scratch, path: unmounted, mountPoint: unmounted } });
  expect(await storage.halts()).toEqual(['not_mounted']);
  expect(await drivers()).toEqual(before);
  await storage.configure(settings);
});

test('homes that cannot be renamed to a new path stay where they are, linked from it, until an admin moves them', async () => {
  writeAsOwner(join(volume, 'home/ben'), ['notes']);
  await storage.configure({ ...settings, home: { quota: '9MiB', quotaDriver: '/bin/false' } });
  expect(await storage.directory('ben', 'home')).toMatchObject({ enforced: true, problem: null });
  await storage.configure({ ...settings, home: {} });
  const [before, after] = [join(volume, 'home/ben'), storage.path('home/ben')];
  expect(realpathSync(after)).toBe(before);
  expect((await storage.shellOf('ben'))('cat "$1/notes"', after).status).toBe(0);

  execFileSync('sh', ['-ec', 'rm "$1"; mv "$0" "$1"', before, after]);
  await admin.post('/v1/storage/checks');
  expect(await storage.directory('ben', 'home')).toMatchObject({ path: after, custody: 'full', enforced: false });
  expect(listing(after)).toEqual(['notes']);
});

test("a volume that is gone for good is replaced on an admin's word", async () => {
  removeTree(join(volume, 'scratch'));
  mkdirSync(join(volume, 'scratch/cleo'), { recursive: true });
  writeFileSync(join(volume, 'scratch/cleo/not-ours'), '');
  expect(await storage.halts()).toEqual(['not_mounted']);

  await admin.delete('/v1/storage/halts/not_mounted?area=scratch');
  expect(await storage.halts()).toEqual([]);
  expect(existsSync(join(volume, 'scratch/ben'))).toBe(true);
  expect(await storage.directory('cleo', 'scratch')).toMatchObject({ custody: 'none' });
});

test("a former volume that is gone for good leaves an empty home, and not Bursar's link to nowhere", async () => {
  renameSync(join(volume, 'home'), join(volume, 'lost'));
  await admin.delete('/v1/storage/halts/not_mounted?area=home');

  const path = storage.path('home/cleo');
  expect(await storage.directory('cleo', 'home')).toMatchObject({ path, state: 'live', custody: 'full' });
  expect(listing(path)).toEqual([]);
});

test("a reused tag gets its workspace once last year's, linked from the same path, has been set aside", async () => {
  const [former, path] = [join(volume, 'work'), storage.path('workspaces/aml/owls')];
  await storage.configure({ ...settings, home: {}, workspace: {} });
  renameSync(former, join(volume, 'away'));
  await admin.delete('/v1/courses/aml');
  await admin.post('/v1/courses', course('aml', { teams: { members: { owls: ['dana'] } }, workspace: {} }));

  renameSync(join(volume, 'away'), former);
  await expect.poll(() => storage.directory('dana', 'workspace')).toMatchObject({ path, custody: 'full' });
  expect(listing(path)).toEqual([]);
});

test("a reused tag gets its folder once last year's, linked from the same path, is gone for good", async () => {
  const [former, path] = [join(volume, 'courses'), storage.path('courses/cv')];
  await storage.configure({ course: { path: former } });
  await admin.post('/v1/courses', course('cv'));
  await storage.configure({});
  renameSync(former, join(volume, 'gone'));
  await admin.delete('/v1/courses/cv');
  await admin.post('/v1/courses', course('cv'));

  await admin.delete('/v1/storage/halts/not_mounted?area=course');
  expect(await storage.list('course=cv')).toMatchObject([{ path, custody: 'full' }]);
  expect(listing(path)).toEqual([]);
});
