import { expect, test, vi } from 'vitest';
import { flushRenames } from './flush.ts';
import { mountOf, parseMounts } from './mounts.ts';
import { absenceOf } from './presence.ts';

const sight = { area: 'home', root: '/data/home', realRoot: '/data/home', marker: null, mountPoint: '/' };
const known = { marker: 'home 1', mountPoint: '/data' };

test.each([
  ['a new site on the root filesystem', {}, {}, null],
  ['the volume that it knows', { marker: 'home 1', mountPoint: '/data' }, { known }, null],
  ['that volume mounted in another way', { marker: 'home 1' }, { known, bootMountPoints: ['/data'] }, null],
  ['a declared mount that is there', { mountPoint: '/data' }, { declared: '/data' }, null],
  ['a missing mount elsewhere', {}, { bootMountPoints: ['/', '/dat', '/data/homes'] }, null],
  ['a declared mount that is missing', {}, { declared: '/data' }, 'not mounted at /data'],
  ['a mount from fstab that is missing', {}, { bootMountPoints: ['/', '/data'] }, 'not mounted at /data'],
  ['a mount seen before, though still empty then', {}, { known: { ...known, marker: null } }, 'not mounted at /data'],
  ['the disk beneath', {}, { known }, 'not the volume'],
  ['another volume', { marker: 'home 2' }, { known }, 'not the volume'],
  ["another area's volume", { marker: 'scratch 1' }, {}, 'holds the scratch area'],
])('%s', (_, seen, expected, absence) => {
  expect(absenceOf({ ...sight, ...seen }, { bootMountPoints: [], ...expected })).toEqual(
    absence && expect.stringContaining(absence),
  );
});

test('a path lies on the deepest and latest mount above it', () => {
  const mounts = parseMounts(
    [
      '1 0 8:1 / / rw shared:1 - ext4 /dev/sda1 rw',
      String.raw`2 1 8:2 / /my\040data rw - ext4 /dev/sda2 rw`,
      String.raw`3 2 8:3 / /my\040data rw shared:2 master:1 - xfs /dev/sda3 rw,prjquota`,
    ].join('\n'),
  );
  expect(mountOf(mounts, '/my data/home')).toMatchObject({ type: 'xfs', device: '8:3', options: ['rw', 'prjquota'] });
  expect(mountOf(mounts, '/my database').point).toBe('/');
});

test('a directory that cannot be flushed stops nothing, and is logged unless its filesystem never can', async () => {
  const warn = vi.fn();
  await flushRenames(['/proc/self', '/nowhere/anna', '/nowhere/ben'], { warn });
  expect(warn.mock.calls.map(([{ path }]) => path)).toEqual(['/nowhere']);
});
