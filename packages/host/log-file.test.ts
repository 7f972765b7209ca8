import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { rotateIfLarge } from './log-file.ts';

test('a large log moves aside while its writer carries on', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'log-'));
  const path = join(dir, 'a.log');
  const writer = openSync(path, 'a');
  for (const line of ['one\n', 'two\n', 'six\n']) {
    writeSync(writer, line);
    await rotateIfLarge(path, 5);
  }
  closeSync(writer);
  const contents = [`${path}.1`, path].map((each) => readFileSync(each, 'utf8'));
  rmSync(dir, { recursive: true });
  expect(contents).toEqual(['one\ntwo\n', 'six\n']);
});
