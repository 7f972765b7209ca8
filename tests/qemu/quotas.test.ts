import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { shellQuoted } from '#shared/shell.ts';
import { xfsDriver } from '../../services/storage/quotas/xfs.ts';
import { mountOf, parseMounts } from '../../services/storage/volumes/mounts.ts';
import { removeTree, scratchDir } from '../support/bursar.ts';
import { bootGuest } from './guest.ts';

const MIB = 2 ** 20;
const FULL = /Disk quota exceeded|No space left/;
const FILESYSTEMS = [
  { type: 'xfs', device: '/dev/vda', mkfs: ['mkfs.xfs', '-q'] },
  {
    type: 'ext4',
    device: '/dev/vdb',
    mkfs: ['mkfs.ext4', '-q', '-I', '256', '-O', 'quota,project', '-E', 'quotatype=usrquota:prjquota'],
  },
];

const dir = scratchDir();
let guest;
beforeAll(async () => {
  const disks = FILESYSTEMS.map(({ type, mkfs: [program, ...args] }) => {
    execFileSync('truncate', ['-s', '320M', join(dir, type)]);
    execFileSync(program, [...args, join(dir, type)]);
    return join(dir, type);
  });
  const programs = ['xfs_quota', 'chattr', 'find', 'setpriv', 'sh'];
  guest = await bootGuest({ programs, modules: ['crc32c_generic', 'xfs', 'ext4', 'quota_v2'], disks });
});
afterAll(async () => {
  await guest?.stop();
  removeTree(dir);
});

/** What the driver would run on the host runs in the guest instead. */
async function runInGuest({ argv, input, cwd = '/' }) {
  const { status, stdout, stderr } = await guest.run(
    `cd ${shellQuoted(cwd)} && ${argv.map(shellQuoted).join(' ')}`,
    input,
  );
  if (status !== 0) throw new Error(stderr);
  return stdout;
}

const as = (uid, script) =>
  guest.run(`setpriv --reuid=${uid} --regid=${uid} --clear-groups sh -ec ${shellQuoted(script)}`);
const fill = (path, mib) => `dd if=/dev/zero of="${path}" bs=1M count=${mib} conv=fsync`;

describe.each(FILESYSTEMS)('$type', ({ type, device }) => {
  const area = `/${type}/student homes`;
  let mount;
  beforeAll(async () => {
    await guest.sh(`mkdir /${type}; mount -t ${type} -o usrquota,prjquota ${device} /${type}`);
    mount = mountOf(parseMounts(await guest.sh('cat /proc/self/mountinfo')), area);
  });

  async function limited(driver, uid, prepare = '') {
    const target = { projectId: 1_500_000_000 + uid, path: `${area}/u${uid}`, uid, bytes: 4 * MIB };
    await guest.sh(`mkdir -p "${target.path}"; cd "${target.path}"; ${prepare}\nchown -hR ${uid} .`);
    await driver.enrol([target]);
    expect(await driver.limit([target])).toEqual(new Set([target.projectId]));
    return target;
  }

  test("a student's write past the limit fails, also outside the project, until the limit is raised or released", async () => {
    const driver = xfsDriver(runInGuest, mount, true);
    const target = await limited(driver, 5001);
    const { path, projectId } = target;
    expect(driver.caveat).toBeNull();
    expect((await as(5001, fill(`${path}/fits`, 3))).status).toBe(0);
    expect((await driver.usage([target])).get(projectId) / MIB).toBeCloseTo(3, 1);
    expect((await as(5001, fill(`${path}/more`, 3))).stderr).toMatch(FULL);

    expect((await as(5001, `cd "${path}"; rm more; mkdir out; chattr -p 0 out`)).status).toBe(0);
    expect((await as(5001, fill(`${path}/out/more`, 3))).stderr).toContain('Disk quota exceeded');

    await driver.limit([{ ...target, bytes: 10 * MIB }]);
    expect((await as(5001, fill(`${path}/more`, 3))).status).toBe(0);
    await driver.release([target]);
    expect((await as(5001, fill(`${path}/free`, 12))).status).toBe(0);
  });

  test('a shared directory is limited by project, counts what it held before, and is not called hard', async () => {
    const driver = xfsDriver(runInGuest, mount, false);
    const target = await limited(driver, 5002, `mkdir sub; ln -s /init link; ${fill('sub/before', 3)}`);
    expect(driver.caveat).toContain('move files out of a project');
    expect((await driver.usage([target])).get(target.projectId) / MIB).toBeCloseTo(3, 1);
    expect((await as(5002, fill(`${target.path}/sub/more`, 3))).stderr).toMatch(FULL);
  });
});
