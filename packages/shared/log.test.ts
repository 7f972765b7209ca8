import { spawnSync } from 'node:child_process';
import { openSync } from 'node:fs';
import { expect, test } from 'vitest';

test('a service whose log is on a full disk carries on', () => {
  const program = `
    const log = (await import('#shared/log.ts')).createLogger('gateway');
    log.info('first');
    setImmediate(() => log.info('second') ?? setImmediate(() => process.exit(7)));`;
  const { status } = spawnSync(process.execPath, ['--input-type=module', '--eval', program], {
    stdio: ['ignore', openSync('/dev/full', 'w'), 'inherit'],
    timeout: 30_000,
    killSignal: 'SIGKILL',
  });
  expect(status).toBe(7);
});
