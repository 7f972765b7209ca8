import { execFile } from 'node:child_process';
import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, removeTree, scratchDir, startBursar } from '../support/bursar.ts';
import { smallSite } from '../support/fixtures.ts';
import { walkMainPath } from '../support/main-path.ts';

// What `npm run` exports would point the inner npm back at this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(config_(local_)?prefix|package|lifecycle)/.test(name)),
);
const npm = (cwd, ...args) => promisify(execFile)('npm', args, { cwd, env, maxBuffer: Infinity });

function installDir() {
  const dir = scratchDir();
  chmodSync(dir, 0o755);
  onTestFinished(() => void removeTree(dir));
  return dir;
}

async function expectToWork(executable) {
  const bursar = await startBursar({ site: smallSite(), command: [executable] });
  try {
    await walkMainPath(bursar);
    expect(await bursar.admin.get('/')).toContain('<title>');
  } finally {
    await bursar.stop();
  }
}

test('installed from npm pack, with freshly resolved packages that all support this Node', async () => {
  const dir = installDir();
  const { stdout } = await npm(ROOT, 'pack', '--silent', '--pack-destination', dir);
  await npm(
    dir,
    'install',
    '--global',
    '--engine-strict',
    '--prefix',
    dir,
    join(dir, stdout.trim().split('\n').at(-1)),
  );
  await expectToWork(join(dir, 'bin/bursar'));
});

test('installed from a git URL', async () => {
  const dir = installDir();
  writeFileSync(join(dir, 'package.json'), '{}');
  await npm(dir, 'install', '--allow-git=all', `git+file://${ROOT}`);
  await expectToWork(join(dir, 'node_modules/.bin/bursar'));
});
