import { execFile } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statfsSync,
  writeFileSync,
} from 'node:fs';
import { rm, rmdir, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { ownGroupName } from '#policy/group-names.ts';
import { errorMessage } from '#shared/problem.ts';
import { isRoot, setting } from '#shared/settings.ts';
import type { Identity } from '../identity.ts';
import { clearCgroup, makeCgroups } from './cgroups.ts';
import { ForkServer } from './fork-server.ts';
import type { Launch, Means } from './launch.ts';
import { jobCgroups } from './limits.ts';
import { entriesLeadingTo, fstabFor, tmpImageOf, type View } from './mounts.ts';
import { fieldsFor, orderFor, SCRIPT_NAME } from './order.ts';
import { type Report, reach, readIfThere, reportFrom, runsDir } from './run-dir.ts';

/** How often to look at a run whose end should be announced, in case the announcer was killed. */
const DISTRUST_MS = 5000;

/** What a run has on the host outside its directory. Kept there, since Bursar may restart in another cgroup. */
interface Holdings {
  tmp?: string;
  mountPoints?: string[];
  cgroups?: string[];
  cpuFile?: string;
  peakFile?: string;
}

/** Writes the host's account files with the job's own lines added, so that names resolve inside it with no NSS feed. */
function writeAccountFiles(dir: string, { login, uid, gid, home, groupNames }: Identity): View['overlays'] {
  const groups = [...groupNames].map(([id, name]) => `${name}:x:${id}:${login}`);
  const additions = {
    passwd: [`${login}:x:${uid}:${gid}::${home}:/bin/bash`],
    group: [`${ownGroupName(login)}:x:${gid}:`, ...groups],
  };
  return Object.entries(additions).map(([name, lines]) => {
    const [copy, original] = [join(dir, name), join('/etc', name)];
    writeFileSync(copy, [readFileSync(original, 'utf8').trimEnd(), ...lines, ''].join('\n'), { mode: 0o644 });
    return [copy, original];
  });
}

/** Most jobs leave nothing. What one does leave may be huge or absurdly deep, so that is left to `rm`. */
async function removeTmp(tmp: string, mountPoints: string[]): Promise<void> {
  try {
    for (const file of [tmpImageOf(tmp), join(tmp, SCRIPT_NAME)].filter(existsSync)) await unlink(file);
    for (const entry of mountPoints.map((name) => join(tmp, name)).filter(existsSync)) await rmdir(entry);
    await rmdir(tmp);
  } catch {
    const unlock = isRoot() ? '' : 'chmod -R u+rwX -- "$1";';
    execFile('sh', ['-c', `${unlock} exec rm -rf --one-file-system -- "$1"`, 'sh', tmp], () => {});
  }
}

/** Starts, stops and finds runs as processes on this host. All it knows is on disk, so runs survive its restart. */
export class Launcher {
  readonly #runs: string;
  readonly #tmp: string;
  readonly #instance: string;
  readonly #server: ForkServer;
  readonly #lookedAtMs = new Map<string, number>();
  /** Kept until `forget`, because the cgroups with the counters are gone after the first reading. */
  readonly #reports = new Map<string, Report>();

  constructor(stateDir: string, onExit: () => void) {
    const elsewhere = setting('JOB_TMP_DIR');
    this.#instance = `bursar-${createHash('sha256').update(stateDir).digest('hex').slice(0, 12)}`;
    this.#runs = runsDir(stateDir);
    this.#tmp = elsewhere ? join(elsewhere, this.#instance) : join(stateDir, 'tmp');
    this.#server = new ForkServer(this.#runs, onExit);
  }

  #holdingsOf(name: string): Holdings {
    const text = readIfThere(join(this.#runs, name, 'holdings.json'));
    // A crash of the host can leave the file cut short.
    return text.endsWith('}') ? JSON.parse(text) : {};
  }

  #layOut(launch: Launch, means: Means): void {
    const { name, identity, limits, needs } = launch;
    const dir = join(this.#runs, name);
    // A restored database can give a run the name of one whose files are still being removed.
    const tmp = join(this.#tmp, `${name}-${randomBytes(4).toString('hex')}`);
    const cgroups = means.cgroups && jobCgroups(means.cgroups, `${this.#instance}-${name}`, limits);
    const mountPoints = means.isolates ? entriesLeadingTo('/tmp', needs) : [];
    const holdings: Holdings = {
      tmp,
      mountPoints,
      cgroups: cgroups?.dirs,
      cpuFile: cgroups?.cpuFile,
      peakFile: cgroups?.peakFile,
    };
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    writeFileSync(join(dir, 'holdings.json'), JSON.stringify(holdings));

    mkdirSync(this.#tmp, { recursive: true });
    // Root mounts inside this directory, so its owner must not be able to reach it from another job.
    chmodSync(this.#tmp, means.isolates ? 0o700 : 0o711);
    mkdirSync(tmp, { mode: 0o700 });
    if (isRoot()) chownSync(tmp, identity.uid, identity.gid);
    if (cgroups) makeCgroups(cgroups);
    if (means.isolates) {
      const overlays = isRoot() && !identity.isHostUser ? writeAccountFiles(dir, identity) : [];
      const hiddenDevices = limits.deniedGpus.map((minor) => `/dev/nvidia${minor}`).filter(existsSync);
      writeFileSync(join(dir, 'fstab'), fstabFor(means, launch, { tmp, overlays, hiddenDevices }));
    }
    // More could never be filled, and formatting takes memory in proportion.
    const { blocks, bsize } = statfsSync(tmp);
    const tmpBytes = launch.tmpBytes && Math.min(launch.tmpBytes, blocks * bsize);
    writeFileSync(join(dir, 'order'), orderFor(means, { ...launch, tmpBytes }, tmp, cgroups));
    writeFileSync(join(dir, 'job'), fieldsFor(means, launch, tmp), { mode: 0o600 });
  }

  /** Says whether it began. A launch that cannot is a run that has ended, and `reportOf` says why. */
  start(launch: Launch, means: Means): boolean {
    try {
      this.#layOut(launch, means);
      this.#server.begin(launch.name, means.cgroups?.supervisorHomes ?? []);
      this.#lookedAtMs.set(launch.name, Date.now());
      return true;
    } catch (error) {
      this.#reports.set(launch.name, { cause: 'lost', trouble: errorMessage(error) });
      return false;
    }
  }

  /** `stop` is SIGTERM now and SIGKILL after the grace period. Saying it again does no harm. */
  signal(name: string, word: 'stop' | 'kill'): void {
    reach(join(this.#runs, name), word);
  }

  #isUnderWay(name: string): boolean {
    const dir = join(this.#runs, name);
    if (!this.#server.expects(name)) return reach(dir);
    if (Date.now() - (this.#lookedAtMs.get(name) ?? 0) < DISTRUST_MS) return true;
    this.#lookedAtMs.set(name, Date.now());
    const hasYetToBegin = existsSync(dir) && !existsSync(join(dir, 'state'));
    return hasYetToBegin || reach(dir);
  }

  /** Whether a run has got as far as a supervisor, or is known to have failed before that. */
  hasBegun(name: string): boolean {
    return this.#reports.has(name) || existsSync(join(this.#runs, name, 'state'));
  }

  /** How a run ended, or undefined for as long as any process of it is left. */
  reportOf(name: string): Report | undefined {
    if (this.#isUnderWay(name)) return undefined;
    const { cgroups = [], cpuFile = '', peakFile = '' } = this.#holdingsOf(name);
    const read = (file: string): string => readIfThere(join(this.#runs, name, file));
    const report =
      this.#reports.get(name) ??
      reportFrom({
        ...{ state: read('state'), errors: read('errors'), complaint: read('complaint') },
        ...{ cpu: readIfThere(cpuFile), peak: readIfThere(peakFile) },
      });
    this.#reports.set(name, report);
    return cgroups.map(clearCgroup).includes(false) ? undefined : report;
  }

  /** The runs that have a directory. */
  names(): string[] {
    return existsSync(this.#runs) ? readdirSync(this.#runs) : [];
  }

  /** Drops a run's files once its end is committed. Freeing disk blocks can take long, so nobody need wait for it. */
  async forget(name: string): Promise<void> {
    const { tmp, mountPoints = [] } = this.#holdingsOf(name);
    this.#reports.delete(name);
    this.#lookedAtMs.delete(name);
    if (tmp) await removeTmp(tmp, mountPoints);
    await rm(join(this.#runs, name), { recursive: true, force: true });
  }

  close(): void {
    this.#server.close();
  }
}
