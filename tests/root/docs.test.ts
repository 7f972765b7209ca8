import { afterAll, beforeAll, expect, test } from 'vitest';
import { startBursar } from '../support/bursar.ts';
import { docBlocks, runBlock } from '../support/doc-blocks.ts';

let bursar;
beforeAll(async () => {
  bursar = await startBursar({ args: ['--example'] });
});
afterAll(() => bursar?.stop());

async function follow(page, label, settings = {}) {
  const options = { cwd: bursar.dir, env: { PATH: process.env.PATH, ...settings } };
  return (await runBlock(docBlocks(page, `sh ${label}`, {}).join('\n'), bursar, options)).stdout;
}

test("the command's page works word for word", async () => {
  expect(await follow('cli.md', 'provision')).toMatch(/^owls .* 60h/m);
});

test("the students' page works word for word", async () => {
  const { token } = await bursar.as('user', 'demo-ada');
  const printed = await follow('for-students.md', 'student', { BURSAR_URL: bursar.url, BURSAR_TOKEN: token });
  expect(printed).toMatch(/Attempt 0\n.*completed/);
});
