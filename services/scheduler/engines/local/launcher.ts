import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shippedFile } from '#shared/package-root.ts';
import type { RunEnd } from '../../ledger/settle.ts';
import { asUser, SYSTEM_PATH } from '../as-user.ts';
import { type Identity, outputPath } from '../identity.ts';

const SUPERVISE = shippedFile('services/scheduler/engines/local/supervise.sh');
// Passed as text, since a job's user may not be able to read Bursar's own files.
const ENTER = readFileSync(shippedFile('services/scheduler/engines/local/enter.sh'), 'utf8');

export interface RunKey {
  jobId: string;
  runNumber: number;
}

export interface Launch extends RunKey {
  identity: Identity;
  command: string[];
  script: string | null;
  workdir: string;
  env: Record<string, string>;
  limitSeconds: number;
  graceSeconds: number;
}

function readIfThere(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return undefined;
  }
}

/** Starts, stops and finds runs as processes on this host. All it knows is on disk, so runs survive its restart. */
export class Launcher {
  readonly #root: string;
  readonly #onExit: () => void;
  readonly #children = new Map<string, number>();
  readonly #signalled = new Set<string>();

  constructor(stateDir: string, onExit: () => void) {
    this.#root = join(stateDir, 'runs');
    this.#onExit = onExit;
    mkdirSync(this.#root, { recursive: true, mode: 0o700 });
  }

  #dirOf({ jobId, runNumber }: RunKey): string {
    return join(this.#root, `${jobId}.${runNumber}`);
  }

  #supervisorOf(dir: string): number | undefined {
    if (this.#children.has(dir)) return this.#children.get(dir);
    const pid = Number(readIfThere(join(dir, 'pid')));
    return readIfThere(`/proc/${pid}/cmdline`)?.includes(`\0${dir}\0`) ? pid : undefined;
  }

  start(launch: Launch): void {
    const { identity, jobId, workdir, script, command, env } = launch;
    const dir = this.#dirOf(launch);
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const fields = [outputPath(identity, jobId), workdir, script ?? '', variables.length, ...variables, ...command];
    mkdirSync(dir);
    // A file without a name carries the secrets past the processes that are still root.
    writeFileSync(join(dir, 'fields'), `${fields.join('\0')}\0`, { mode: 0o600 });
    const secrets = openSync(join(dir, 'fields'), 'r');
    rmSync(join(dir, 'fields'));

    const job = asUser(identity, ['bash', '-c', ENTER]);
    const child = spawn('bash', [SUPERVISE, dir, `${launch.limitSeconds}`, `${launch.graceSeconds}`, ...job], {
      detached: true,
      cwd: '/',
      env: { PATH: SYSTEM_PATH },
      stdio: ['ignore', 'ignore', 'ignore', secrets],
    });
    closeSync(secrets);
    if (child.pid) this.#children.set(dir, child.pid);
    const gone = (): void => {
      this.#children.delete(dir);
      this.#onExit();
    };
    child.on('exit', gone).on('error', gone).unref();
  }

  /** SIGTERM now, and SIGKILL after the grace period. */
  stop(run: RunKey): void {
    const dir = this.#dirOf(run);
    const pid = this.#supervisorOf(dir);
    if (!pid || this.#signalled.has(dir)) return;
    this.#signalled.add(dir);
    process.kill(pid, 'SIGTERM');
  }

  /** How a run ended, or undefined while it goes on. */
  endOf(run: RunKey, { limitSeconds, startedAtMs }: { limitSeconds: number; startedAtMs: number }): RunEnd | undefined {
    const dir = this.#dirOf(run);
    if (this.#supervisorOf(dir)) return undefined;
    const unmeasured = { ...run, cpuSeconds: null, peakMemoryBytes: null };
    const result = readIfThere(join(dir, 'result'));
    if (!result)
      return { ...unmeasured, cause: 'lost', startedAt: new Date(startedAtMs), endedAt: new Date(), exitCode: null };

    const [started = 0, ended = 0, exitCode = 0, wasStopped] = result.split(' ').map(Number);
    const ownEnd = exitCode === 0 ? 'completed' : 'failed';
    const cause = wasStopped ? 'stopped' : ended - started >= limitSeconds ? 'timeout' : ownEnd;
    return { ...unmeasured, cause, startedAt: new Date(started * 1000), endedAt: new Date(ended * 1000), exitCode };
  }

  /** Drops a run's files once its end is committed. */
  forget(run: RunKey): void {
    this.#signalled.delete(this.#dirOf(run));
    rmSync(this.#dirOf(run), { recursive: true, force: true });
  }
}
