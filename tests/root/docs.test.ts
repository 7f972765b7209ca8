import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BURSAR, startBursar } from '../support/bursar.ts';
import { docBlocks, runBlock } from '../support/doc-blocks.ts';

let bursar;
beforeAll(async () => {
  bursar = await startBursar({ args: ['--example'] });
  mkdirSync(join(bursar.dir, 'bin'));
  symlinkSync(BURSAR[1], join(bursar.dir, 'bin/bursar'));
});
afterAll(() => bursar?.stop());

async function follow(page, label, settings) {
  const cwd = join(bursar.dir, 'bin');
  const env = { PATH: `${cwd}:${process.env.PATH}`, ...settings };
  return (await runBlock(docBlocks(page, `sh ${label}`, {}).join('\n'), { cwd, env })).stdout;
}

test("the command's page works word for word", async () => {
  expect(await follow('cli.md', 'provision', { BURSAR_DIR: bursar.dir })).toMatch(/^owls .* 60h/m);
});

test("the students' page works word for word", async () => {
  const { token } = await bursar.as('user', 'demo-ada');
  expect(await follow('for-students.md', 'student', { BURSAR_URL: bursar.url, BURSAR_TOKEN: token })).toMatch(
    /Attempt 0\n.*completed/,
  );
});
