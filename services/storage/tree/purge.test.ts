import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { purge } from './purge.ts';
import { survey } from './survey.ts';
import { fingerprint, listing, sandbox, write } from './tree.fixtures.ts';
import { displayPath, walk } from './walk.ts';

function sweep(path, changedBefore, { dryRun = false, maxNotes = undefined, between = () => {} } = {}) {
  const { notes } = survey({ path, noteBefore: changedBefore, maxNotes });
  between();
  return purge({ path, changedBefore, dryRun, ownerUid: null }, { notes });
}

function nest(top, levels) {
  process.chdir(top);
  for (let level = 0; level < levels; level++) {
    mkdirSync('d');
    process.chdir('d');
  }
  writeFileSync('bottom', 'x');
  process.chdir('/');
}

test('old files go, and so do old directories that this leaves empty', () => {
  const { top, watershed } = sandbox();
  write(top, ['old', 'mixed/old', 'all/old/too']);
  const cutoff = watershed();
  write(top, ['new', 'mixed/new']);
  mkdirSync(join(top, 'fresh'));

  expect(sweep(top, cutoff)).toMatchObject({ deletedFiles: 3, problem: null, pathsComplete: true });
  expect(listing(top)).toEqual(['fresh/', 'mixed/', 'mixed/new', 'new']);
});

test('an archive from 2019 that was just unpacked stays, and a date in the future gains nothing', () => {
  const { top, outside, watershed } = sandbox();
  write(top, ['future']);
  const nextCentury = Date.now() / 1000 + 100 * 365 * 86_400;
  utimesSync(join(top, 'future'), nextCentury, nextCentury);
  write(outside, ['data/set']);
  execFileSync('tar', ['--mtime=2019-03-01', '-cf', 'data.tar', 'data'], { cwd: outside });
  const cutoff = watershed();
  execFileSync('tar', ['-xf', join(outside, 'data.tar')], { cwd: top });

  sweep(top, cutoff);
  expect(statSync(join(top, 'data/set')).mtime.getUTCFullYear()).toBe(2019);
  expect(listing(top)).toEqual(['data/', 'data/set']);
});

test('a file that is written to after the survey stays', () => {
  const { top, watershed } = sandbox();
  write(top, ['run/checkpoint', 'run/log']);
  sweep(top, watershed(), { between: () => write(top, ['run/checkpoint']) });
  expect(listing(top)).toEqual(['run/', 'run/checkpoint']);
});

test('a directory that is swapped for a link after the survey leads nowhere', () => {
  const { top, outside, watershed } = sandbox();
  write(top, ['bait/thesis']);
  write(outside, ['thesis']);
  const swap = () => {
    renameSync(join(top, 'bait'), join(top, 'moved'));
    symlinkSync(outside, join(top, 'bait'));
  };
  expect(sweep(top, watershed(), { between: swap }).deletedFiles).toBe(0);
  expect(listing(outside)).toEqual(['thesis']);
});

test.each([
  ['between being listed and being entered', 'enter', []],
  ['while the walk is inside', 'file', ['bait/deeper/own']],
])('a directory that is swapped for a link %s leads nowhere', (_, moment, expected) => {
  const { top, outside } = sandbox();
  write(top, ['bait/deeper/own', 'bait/first', 'zzz/other']);
  write(outside, ['deeper/secret']);
  function swap() {
    renameSync(join(top, 'bait'), join(outside, '../moved'));
    symlinkSync(outside, join(top, 'bait'));
  }
  const seen = [];
  walk(top, {
    enter: ({ name }) => moment === 'enter' && name === 'zzz' && swap(),
    file(directory, name) {
      if (name === 'first') swap();
      else seen.push(displayPath(directory, name));
    },
  });
  expect(seen).toEqual(['zzz/other', ...expected]);
});

test('a deep directory that is moved out from under the walk does not take it outside', () => {
  const { top, outside } = sandbox();
  const fork = 'd/'.repeat(80);
  write(top, [`${fork}z/trigger`, `${fork}a/own`, 'a/shallow']);
  write(outside, ['a/secret']);
  const [seen, skipped] = [[], []];
  walk(top, {
    enter: () => null,
    file(_directory, name) {
      seen.push(name);
      if (name === 'trigger') renameSync(join(top, fork, 'z'), join(outside, 'z'));
    },
    skip: (_directory, _name, cause) => skipped.push(cause),
  });
  expect(seen).toEqual(['trigger', 'shallow']);
  expect(skipped).toEqual(['moved meanwhile']);
});

test('links and FIFOs go without being followed or opened', () => {
  const { top, outside, watershed } = sandbox();
  write(outside, ['kept', 'dir/kept'], 'precious');
  symlinkSync(join(outside, 'dir'), join(top, 'to-directory'));
  symlinkSync('loop', join(top, 'loop'));
  linkSync(join(outside, 'kept'), join(top, 'second-name'));
  execFileSync('mkfifo', [join(top, 'pipe')]);

  expect(sweep(top, watershed()).deletedFiles).toBe(4);
  expect(listing(top)).toEqual([]);
  expect(listing(outside)).toEqual(['dir/', 'dir/kept', 'kept']);
  expect(readFileSync(join(outside, 'kept'), 'utf8')).toBe('precious');
});

test('all names of an old file go, although removing one renews the others, and it counts once', () => {
  const { top, watershed } = sandbox();
  write(top, ['a'], 'x'.repeat(100_000));
  for (const name of ['b', 'c']) linkSync(join(top, 'a'), join(top, name));
  const bytes = statSync(join(top, 'a')).blocks * 512;

  expect(survey({ path: top }).usedBytes).toBe(bytes);
  expect(sweep(top, watershed())).toMatchObject({ deletedFiles: 3, freedBytes: bytes });
});

test('a sparse file counts for what it takes up', () => {
  const { top } = sandbox();
  write(top, ['sparse']);
  truncateSync(join(top, 'sparse'), 1e12);
  expect(survey({ path: top }).usedBytes).toBeLessThan(1e6);
});

test('3,000 levels are swept to the bottom', () => {
  const { top, watershed } = sandbox();
  nest(top, 3000);
  expect(sweep(top, watershed())).toMatchObject({ deletedFiles: 1, problem: null, pathsComplete: false });
  expect(listing(top)).toEqual([]);
});

test('names that are not UTF-8 go like any other', () => {
  const { top, watershed } = sandbox();
  const directory = Buffer.concat([Buffer.from(`${top}/`), Buffer.from([0xff, 0xfe])]);
  mkdirSync(directory);
  writeFileSync(Buffer.concat([directory, Buffer.from('/caf\xe9', 'latin1')]), 'x');
  write(top, ['Zürich\n-rf']);

  expect(sweep(top, watershed()).paths.sort()).toEqual(['Zürich\n-rf', '\ufffd\ufffd/', '\ufffd\ufffd/caf\ufffd']);
  expect(listing(top)).toEqual([]);
});

test('a locked directory is swept, and keeps its mode if it stays', () => {
  const { top, watershed } = sandbox();
  write(top, ['read-only/old', 'sealed/old']);
  chmodSync(join(top, 'sealed'), 0);
  const cutoff = watershed();
  write(top, ['read-only/new']);
  chmodSync(join(top, 'read-only'), 0o555);

  expect(sweep(top, cutoff)).toMatchObject({ deletedFiles: 2, problem: null });
  expect(listing(top)).toEqual(['read-only/', 'read-only/new']);
  expect(statSync(join(top, 'read-only')).mode & 0o777).toBe(0o555);
});

test('a preview changes nothing and names exactly what then goes, however few notes the survey could take', async () => {
  const directories = fc.array(fc.constantFrom('a/', 'b/', 'c/'), { maxLength: 3 }).map((parts) => parts.join(''));
  const files = fc.array(fc.record({ directory: directories, isOld: fc.boolean() }), { maxLength: 12 });
  const property = fc.property(files, fc.constantFrom(0, 3, 1000), (entries, maxNotes) => {
    const { top, watershed } = sandbox();
    const named = (age) =>
      entries.flatMap(({ directory, isOld }, index) => (isOld === age ? `${directory}${index}` : []));
    write(top, named(true));
    const cutoff = watershed();
    write(top, named(false));
    const [before, paths] = [fingerprint(top), listing(top)];

    const preview = sweep(top, cutoff, { dryRun: true, maxNotes });
    expect(fingerprint(top)).toEqual(before);
    expect(sweep(top, cutoff, { maxNotes })).toEqual(preview);
    const left = listing(top);
    expect(preview.paths.sort()).toEqual(paths.filter((path) => !left.includes(path)));
    expect(left.filter((path) => !path.endsWith('/'))).toEqual(named(false).sort());
  });
  await fc.assert(property, { seed: 5, numRuns: 25 });
});
