import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { ROOT, removeTree, scratchDir } from '../support/bursar.ts';

const KERNEL = process.env.BURSAR_TEST_KERNEL ?? '/var/cache/bursar-test-kernel';
const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` };

const outputOf = (program, ...args) => execFileSync(program, args, { encoding: 'utf8', env }).trim();
const pathOf = (program) => outputOf('sh', '-c', 'command -v "$0"', program);
const librariesOf = (program) => spawnSync('ldd', [program], { encoding: 'utf8' }).stdout.match(/\/\S+(?= \()/g) ?? [];
const toBase64 = (text) => Buffer.from(text).toString('base64');
const fromBase64 = (text = '') => Buffer.from(text, 'base64').toString();

/** The files of kernel modules and of those they need, in the order to load them. */
function moduleFiles(modules) {
  if (modules.length === 0) return [];
  const [version] = readdirSync(join(KERNEL, 'lib/modules'));
  const plan = outputOf('modprobe', '-d', KERNEL, '-S', version, '--show-depends', '-a', ...modules);
  return [...new Set(plan.match(/(?<=^insmod )\S+/gm))];
}

function buildInitramfs(dir, { programs, files, modules }) {
  const root = join(dir, 'root');
  function add(guestPath, hostPath) {
    mkdirSync(dirname(join(root, guestPath)), { recursive: true });
    copyFileSync(hostPath, join(root, guestPath));
  }
  for (const name of ['proc', 'sys', 'dev', 'etc', 'run', 'tmp']) mkdirSync(join(root, name), { recursive: true });
  add('/init', join(ROOT, 'tests/qemu/init.sh'));
  chmodSync(join(root, 'init'), 0o755);
  add('/bin/busybox', pathOf('busybox'));
  for (const program of ['dash', ...programs].map(pathOf)) {
    add(`/usr/local/bin/${basename(program)}`, program);
    for (const library of librariesOf(program)) add(library, library);
  }
  for (const [guestPath, hostPath] of Object.entries(files)) add(guestPath, hostPath);
  const loaded = moduleFiles(modules);
  for (const file of loaded) add(`/lib/modules/${basename(file)}`, file);
  writeFileSync(join(root, 'modules'), loaded.map((file) => `/lib/modules/${basename(file)}\n`).join(''));
  execFileSync('sh', ['-c', 'find . | cpio --quiet -o -H newc -R 0:0 >../initramfs'], { cwd: root });
  return join(dir, 'initramfs');
}

/**
 * Boots Debian's kernel under emulation, for what the host's kernel lacks: XFS and ext4 quotas, or pure cgroup v2.
 * The guest has busybox, no network, the host's `programs` in /usr/local/bin, and `files` (guest path: host path).
 * `disks` are image files, which appear as /dev/vda and onwards.
 */
export async function bootGuest({ programs = [], files = {}, modules = [], disks = [], memoryMiB = 512 } = {}) {
  if (!existsSync(join(KERNEL, 'vmlinuz'))) throw new Error(`No kernel in ${KERNEL}. Run .ci/install/storage.sh.`);
  const dir = scratchDir();
  const diskModules = disks.length > 0 ? ['virtio_pci', 'virtio_blk'] : [];
  const initramfs = buildInitramfs(dir, { programs, files, modules: [...diskModules, ...modules] });
  const qemu = spawn(
    'qemu-system-x86_64',
    [
      ['-accel', 'tcg', '-m', String(memoryMiB), '-nodefaults', '-display', 'none', '-no-reboot', '-nic', 'none'],
      ['-kernel', join(KERNEL, 'vmlinuz'), '-initrd', initramfs],
      ['-append', 'console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests no_timer_check'],
      ['-serial', `file:${join(dir, 'console')}`, '-serial', 'stdio'],
      disks.flatMap((image) => ['-drive', `file=${image},format=raw,if=virtio,cache=unsafe`]),
    ].flat(),
    { stdio: ['pipe', 'pipe', 'inherit'] },
  );
  const exited = once(qemu, 'exit');
  const lines = createInterface({ input: qemu.stdout })[Symbol.asyncIterator]();

  async function nextLine() {
    const { value, done } = await lines.next();
    if (done) throw new Error(`The guest has stopped:\n${readFileSync(join(dir, 'console'), 'utf8')}`);
    return value;
  }

  /** Runs a shell script as root. Answers come in the order of the calls. */
  async function run(script, input = '') {
    qemu.stdin.write(`${toBase64(script)} ${toBase64(input)}\n`);
    const [status, stdout, stderr] = (await nextLine()).split(' ');
    return { status: Number(status), stdout: fromBase64(stdout), stderr: fromBase64(stderr) };
  }

  await nextLine();
  return {
    run,
    /** The output of a script in which every command must succeed. */
    async sh(script) {
      const { status, stdout, stderr } = await run(`set -e\n${script}`);
      if (status !== 0) throw new Error(`The guest's script ended with ${status}: ${stderr}`);
      return stdout;
    },
    async stop() {
      qemu.kill('SIGKILL');
      await exited;
      removeTree(dir);
    },
  };
}
