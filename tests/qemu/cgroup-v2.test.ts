import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { nvidiaSmiReport } from '#services/scheduler/engines/local/gpus.fixtures.ts';
import { ROOT, removeTree, scratchDir } from '../support/bursar.ts';
import { bootGuest } from './guest.ts';

const DRIVER = '/app/dist/node/confined-runs.js';
const CGROUPS = '/sys/fs/cgroup';
const dir = scratchDir();
let guest;
let first;

/** Runs the launcher as the only thing in a unit's cgroup, as systemd would. */
async function launchIn(unit, runs, env = '') {
  const script = `mkdir -p ${CGROUPS}/${unit}; echo $$ >${CGROUPS}/${unit}/cgroup.procs; ${env} exec node ${DRIVER} /run/state`;
  const { status, stdout, stderr } = await guest.run(script, JSON.stringify(runs));
  if (status !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

beforeAll(async () => {
  const [driver, nvidiaSmi] = [join(dir, 'driver.js'), join(dir, 'nvidia-smi')];
  const entryPoints = [join(ROOT, 'tests/qemu/confined-runs.ts')];
  await build({
    entryPoints,
    outfile: driver,
    bundle: true,
    platform: 'node',
    format: 'esm',
  });
  const report = nvidiaSmiReport([0, 1].map((minor) => ({ product: 'NVIDIA A2', minor })));
  writeFileSync(nvidiaSmi, `#!/bin/sh\ncat <<'END'\n${report}END\n`, { mode: 0o755 });
  const shipped = [
    'package.json',
    ...['serve', 'supervise', 'enter'].map((name) => `services/scheduler/engines/local/${name}.sh`),
  ];

  guest = await bootGuest({
    programs: ['node', 'bash', 'setpriv', 'unshare', 'mount', 'dd', 'env', 'rm', 'timeout', 'mkfs.ext4'],
    modules: ['loop', 'crc32c_generic', 'ext4'],
    files: {
      [DRIVER]: driver,
      '/usr/local/bin/nvidia-smi': nvidiaSmi,
      ...Object.fromEntries(shipped.map((path) => [join('/app', path), join(ROOT, path)])),
    },
    memoryMiB: 1024,
  });
  await guest.sh(`mkdir -p /dev/shm; ln -s /usr/local/bin/bash /bin/bash; ln -s dash /usr/local/bin/sh
    mknod -m 666 /dev/nvidia0 c 195 0; mknod -m 666 /dev/nvidia1 c 195 1
    echo +cpu +memory +pids >${CGROUPS}/cgroup.subtree_control`);
  first = await launchIn('one.service', [
    {
      name: 'limits',
      script: `cd ${CGROUPS}$(cut -d: -f3 /proc/self/cgroup); pwd; id -u; cat cpu.max pids.max memory.max`,
    },
    { name: 'greedy', script: 'dd if=/dev/zero of=/dev/null bs=100M count=1; exit 0', limits: { memoryBytes: 8e6 } },
    { name: 'modest', script: 'dd if=/dev/zero of=/dev/null bs=10M count=1' },
    { name: 'gpu', script: 'cat /dev/nvidia0 /dev/nvidia1', limits: { deniedGpus: [1] } },
    { name: 'tmp', script: 'dd if=/dev/zero of=/tmp/fill bs=1M count=9', tmpBytes: 4e6 },
  ]);
});
afterAll(async () => {
  await guest?.stop();
  removeTree(dir);
});

test('under pure cgroup v2 everything is enforced, and a first start finds the GPUs', () => {
  expect(first.findings.filter(({ level }) => level !== 'ok')).toEqual([]);
  expect(first.findings).toContainEqual(
    expect.objectContaining({ subject: 'memory', detail: expect.stringContaining('v2') }),
  );
  expect(first.site.pools.main.nodes).toMatchObject([{ gpus: 2, gpuModel: 'a2' }]);
});

test("a job's cgroup lies beneath the unit's, with its limits, and is gone afterwards", async () => {
  expect(first.runs.limits.output).toMatch(
    /^\/sys\/fs\/cgroup\/one.service\/bursar-\w+-limits\n65534\n100000 100000\n16\n67108864\n$/,
  );
  expect(await guest.sh(`cd ${CGROUPS}/one.service; ls -d */`)).toBe('bursar-services/\n');
});

test('a kill for memory is noticed even on exit code 0, and use is measured', () => {
  expect(first.runs.greedy).toMatchObject({ cause: 'out_of_memory' });
  expect(first.runs.modest.cause).toBe('completed');
  expect(first.runs.modest.peakMemoryBytes).toBeGreaterThan(10e6);
  expect(first.runs.modest.cpuSeconds).toBeGreaterThan(0);
});

test('its own GPU gets as far as the missing driver, and the other is refused', () => {
  expect(first.runs.gpu.output).toMatch(/nvidia0.*No such device.*\n.*nvidia1.*Permission denied/);
});

test('/tmp has its size', () => {
  expect(first.runs.tmp.output).toContain('No space left');
});

test("with a cgroup of their own, jobs survive the end of all that is in the scheduler's unit", async () => {
  const env = 'BURSAR_JOB_CGROUP=/jobs.service';
  await guest.sh(`mkdir ${CGROUPS}/jobs.service`);
  const script = 'echo begun; until [ -e /run/go ]; do sleep 0.2; done; exit 42';
  await launchIn('scheduler.service', [{ name: 'long', script, isDetached: true }], env);
  await guest.sh(`echo 1 >${CGROUPS}/scheduler.service/cgroup.kill; touch /run/go`);

  expect((await launchIn('scheduler.service', [{ name: 'long' }], env)).runs.long).toMatchObject({
    cause: 'failed',
    exitCode: 42,
  });
});
