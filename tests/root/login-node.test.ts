import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { BURSAR, removeTree, scratchDir, startBursar } from '../support/bursar.ts';
import { cli, run } from '../support/cli.ts';
import { course, smallSite } from '../support/fixtures.ts';
import { jobWhen, until } from '../support/wait.ts';

// The login node is a private mount namespace, in which the generated files lie over the host's.
const node = scratchDir();
const socket = join(node, 'munge.sock');
let bursar;
let munged;
let anna;

beforeAll(async () => {
  chmodSync(node, 0o755);
  writeFileSync(join(node, 'munge.key'), randomBytes(64), { mode: 0o600 });
  const files = ['key', 'pid', 'seed'].map((name) => `--${name}-file=${node}/munge.${name}`);
  munged = spawn('/usr/sbin/munged', ['--foreground', '--force', `--socket=${socket}`, ...files], { stdio: 'ignore' });
  await until('munged listens', () => existsSync(socket));

  bursar = await startBursar({
    site: smallSite({ loginNodes: { cpus: 2, memory: '16GB' } }),
    env: { BURSAR_MUNGE_SOCKET: socket },
  });
  await bursar.admin.post('/v1/courses', course('aml', { jobTypes: { cpu: {} }, students: ['anna', 'ben'] }));
  anna = await bursar.admin.get('/v1/users/anna');

  const site = join(bursar.dir, 'site.yaml');
  await cli({})('login-node', 'files', '--site', site, '--url', bursar.url, '--munge-socket', socket, '--out', node);
  for (const dir of ['bin', 'extrausers']) mkdirSync(join(node, dir));
  writeFileSync(join(node, 'bin/bursar'), `#!/bin/sh\nexec ${BURSAR.join(' ')} "$@"\n`, { mode: 0o755 });
  writeFileSync(join(node, 'nsswitch.conf'), 'passwd: files extrausers\ngroup: files extrausers\n');
  writeFileSync(join(node, 'etc/pam.d/sshd'), 'account include bursar\n');
});
afterAll(async () => {
  await bursar?.stop();
  if (munged?.kill()) await once(munged, 'exit');
  removeTree(node);
});

const asAnna = (command) => ['setpriv', `--reuid=${anna.uid}`, `--regid=${anna.gid}`, '--clear-groups', ...command];
const logIn = (commands) =>
  run(asAnna(['sh', '-ic', `. ${node}/etc/profile.d/bursar.sh; ${commands}`]), {
    env: { PATH: `${node}/bin:/usr/bin:/bin` },
    cwd: join(bursar.dir, 'storage/scratch/anna'),
  });

test('a student is greeted and submits without a token', async () => {
  await expect.poll(async () => (await logIn('true')).stdout).toMatch(/^aml +- +100h/m);

  const { stdout } = await logIn("bursar submit --wrap 'id -u; pwd'");
  const [, id] = stdout.match(/Submitted job (\d+)/);
  await jobWhen(bursar.admin, id, 'completed');
  expect(await bursar.admin.get(`/v1/jobs/${id}/output`)).toBe(`${anna.uid}\n${bursar.dir}/storage/scratch/anna\n`);
  expect((await logIn('bursar status --user ben')).code).toBe(3);
});

test('a MUNGE credential works once, only if it was made for Bursar, and makes root nobody', async () => {
  const statusWith = async (credential) =>
    (
      await apiClient(bursar.url).call('GET', '/v1/me', undefined, {
        authorization: `Munge ${credential.stdout.trim()}`,
      })
    ).status;
  const munge = (payload) => ['munge', `--socket=${socket}`, `--string=${payload}`];
  const credential = await run(asAnna(munge('bursar')));

  expect([await statusWith(credential), await statusWith(credential)]).toEqual([200, 401]);
  expect(await statusWith(await run(asAnna(munge('for something else'))))).toBe(401);
  expect(await statusWith(await run(munge('bursar')))).toBe(401);
});

test("the access rule lets in members and the host's own users, and not those who have left", async () => {
  const { token } = await bursar.as('node');
  async function mayLogIn(login) {
    await cli({ BURSAR_URL: bursar.url, BURSAR_TOKEN: token })(
      'login-node',
      'identities',
      '--to',
      join(node, 'extrausers'),
    );
    const overlays = {
      'nsswitch.conf': '/etc/nsswitch.conf',
      extrausers: '/var/lib/extrausers',
      'etc/pam.d': '/etc/pam.d',
    };
    const mounts = Object.entries(overlays).map(([from, to]) => `mount --bind ${node}/${from} ${to}`);
    return (
      (await run(['unshare', '--mount', 'sh', '-ec', [...mounts, `pamtester sshd ${login} acct_mgmt`].join('\n')]))
        .code === 0
    );
  }
  expect([await mayLogIn('ben'), await mayLogIn('root')]).toEqual([true, true]);
  await bursar.admin.delete('/v1/courses/aml/members/ben');
  expect([await mayLogIn('ben'), await mayLogIn('anna')]).toEqual([false, true]);
});

test("the slice holds the site's limits, and systemd accepts the units", () => {
  const units = join(node, 'etc/systemd/system');
  expect(readFileSync(join(units, 'user-.slice.d/50-bursar.conf'), 'utf8')).toContain(
    'CPUQuota=200%\nMemoryMax=16000000000\n',
  );
  cpSync(join(units, 'user-.slice.d/50-bursar.conf'), join(units, 'limits.slice'));
  const verify = `systemd-analyze verify ${units}/limits.slice ${units}/bursar-identities.service 2>&1`;
  expect(execFileSync('sh', ['-c', verify], { encoding: 'utf8' })).toBe('');
});

test('a login goes through in silence while Bursar is down', async () => {
  await bursar.halt();
  expect(await logIn('echo in')).toMatchObject({ code: 0, stdout: 'in\n' });
});
