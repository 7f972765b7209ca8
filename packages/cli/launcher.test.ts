import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { shippedFile } from '#shared/package-root.ts';

test.each(['20.19.0', '26.3.1'])('Node %s is told which version Bursar needs', (version) => {
  const pretend = `data:text/javascript,Object.defineProperty(process.versions, 'node', { value: '${version}' })`;
  const args = ['--import', pretend, shippedFile('bin/bursar.js'), '--version'];
  expect(spawnSync(process.execPath, args, { encoding: 'utf8' })).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('needs Node 26.4 or later'),
  });
});
