import { spawnSync } from 'node:child_process';
import { closeSync, constants, fstatSync, openSync, type Stats } from 'node:fs';
import { PathList } from './tally.ts';
import { type Name, O_PATH, onDisk, type Place, throughDescriptor, walk } from './walk.ts';

/** How many files one run of getfacl or setfacl gets. */
const BATCH = 200;

export interface RepairRequest {
  path: string;
  /** The group that must be able to read. */
  gid: number;
  /** Whose files may be opened up. A TA can move in others' private files too, and those are only reported. */
  ownerUids: number[];
  /** What setfacl is to add to a file, and to a directory. */
  fileAcl: string;
  directoryAcl: string;
  dryRun: boolean;
}

export interface Repair {
  unreadable: number;
  repaired: number;
  paths: string[];
}

interface Opened {
  directory: Pick<Place<unknown>, 'parent' | 'name'>;
  name: Name;
  fd: number;
  stats: Stats;
}

/** Runs an ACL tool on descriptors, so that nothing can be swapped in under a file's name. */
function runOn(files: Opened[], program: string, args: string[]): string {
  const paths = files.map((_, index) => throughDescriptor(3 + index));
  const { status, error, stdout, stderr } = spawnSync(program, [...args, '--', ...paths], {
    stdio: ['ignore', 'pipe', 'pipe', ...files.map(({ fd }) => fd)],
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(`${program} failed: ${error?.message ?? stderr.trim()}`);
  return stdout;
}

/** Whether a member of the group can read, and run or enter whatever the owner can. */
export function grantsReading(
  acl: string,
  gid: number,
  { gid: owningGid, mode }: Pick<Stats, 'gid' | 'mode'>,
): boolean {
  const entry = (name: string): string | undefined => new RegExp(`^${name}:([rwx-]{3})`, 'm').exec(acl)?.[1];
  const ofGroup = entry(`group:${gid}`) ?? (owningGid === gid ? entry('group:') : undefined);
  const limits = ofGroup === undefined ? [entry('other:') ?? ''] : [ofGroup, entry('mask:') ?? 'rwx'];
  const needed = mode & (constants.S_IXUSR | constants.S_IFDIR) ? ['r', 'x'] : ['r'];
  return limits.every((limit) => needed.every((permission) => limit.includes(permission)));
}

/** Finds what a group cannot read, such as a private file that was moved in, and opens it to them. */
export function repairReading({ path, gid, ownerUids, fileAcl, directoryAcl, dryRun }: RepairRequest): Repair {
  const found = new PathList();
  const batch: Opened[] = [];
  const counts = { unreadable: 0, repaired: 0 };

  function flush(): void {
    const files = batch.splice(0);
    try {
      const acls = runOn(files, 'getfacl', ['--access', '--numeric', '--no-effective', '-p']).split('\n\n');
      const closed = files.filter(({ stats }, index) => !grantsReading(acls[index] ?? '', gid, stats));
      for (const { directory, name } of closed) found.add(directory, name);
      counts.unreadable += closed.length;
      const owned = closed.filter(({ stats }) => ownerUids.includes(stats.uid));
      // A file with a second name may be someone's private file elsewhere, so it is only reported.
      const directories = owned.filter(({ stats }) => stats.isDirectory());
      const plain = owned.filter(({ stats }) => stats.isFile() && stats.nlink === 1);
      if (dryRun) return;
      if (directories.length > 0) runOn(directories, 'setfacl', ['-m', directoryAcl]);
      if (plain.length > 0) runOn(plain, 'setfacl', ['-m', fileAcl]);
      counts.repaired += directories.length + plain.length;
    } finally {
      for (const { fd } of files) closeSync(fd);
    }
  }

  function add(directory: Opened['directory'], name: Name, fd: number): void {
    const stats = fstatSync(fd);
    if (stats.isFile() || stats.isDirectory()) batch.push({ directory, name, fd, stats });
    else closeSync(fd);
    if (batch.length === BATCH) flush();
  }

  walk<null>(path, {
    enter(directory) {
      if (directory.parent) add(directory, '', openSync(throughDescriptor(directory.fd), O_PATH));
      return null;
    },
    file: (directory, name) => add(directory, name, openSync(onDisk(name), O_PATH | constants.O_NOFOLLOW)),
    skip(_directory, _name, cause) {
      if (cause !== 'a mount' && cause !== 'ENOENT') throw new Error(cause);
    },
  });
  if (batch.length > 0) flush();
  return { ...counts, paths: found.paths };
}
