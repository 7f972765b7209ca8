import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { removeTree, scratchDir, startBursar } from '../support/bursar.ts';
import { cli } from '../support/cli.ts';

test('the gateway speaks TLS with a key that only root can read, while not running as root itself', async () => {
  const dir = scratchDir();
  const [cert, key] = [join(dir, 'cert.pem'), join(dir, 'key.pem')];
  const subject = ['-subj', '/CN=bursar', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ed25519', '-nodes', '-keyout', key, '-out', cert, ...subject], {
    stdio: 'ignore',
  });
  const bursar = await startBursar({ env: { BURSAR_TLS_CERT_FILE: cert, BURSAR_TLS_KEY_FILE: key } });
  onTestFinished(async () => {
    await bursar.halt();
    await bursar.stop();
    removeTree(dir);
  });

  expect(bursar.url).toMatch(/^https:/);
  expect(await cli({ BURSAR_DIR: bursar.dir, NODE_EXTRA_CA_CERTS: cert })('queue')).toMatchObject({
    code: 0,
    stdout: 'No jobs.\n',
  });
  expect(await cli({ BURSAR_DIR: bursar.dir })('queue')).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('SELF_SIGNED'),
  });

  const userOf = (name) =>
    execFileSync('ps', ['-o', 'user=', '-p', String(bursar.pidOf(name))], { encoding: 'utf8' }).trim();
  const processes = ['gateway', 'accounts', 'postgres', 'redis', 'scheduler', 'storage'];
  expect(processes.map(userOf)).toEqual(['bursar', 'bursar', 'bursar', 'bursar', 'root', 'root']);
});
