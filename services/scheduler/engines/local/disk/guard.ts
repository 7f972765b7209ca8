import { setTimeout as delay } from 'node:timers/promises';
import { Counter, Gauge } from 'prom-client';
import type { Priority } from '#policy/site/job-types.ts';
import { mustGet, sum } from '#shared/collections.ts';
import type { Logger } from '#shared/log.ts';
import { processesIn } from '../cgroups.ts';
import { removeTmp } from '../holdings.ts';
import type { Launcher } from '../launcher.ts';
import { tmpImageOf } from '../mounts.ts';
import { Survey, type WatchedRun, writtenBy } from './footprints.ts';
import { adjustReserve, measureSpace } from './reserve.ts';
import {
  type Footprint,
  fillersAmong,
  isFull,
  isShort,
  negligibleBytes,
  objectionTo,
  runsToBlame,
  type Space,
  type Suspect,
} from './rules.ts';

/** A file that has not changed for this long before a shortage did not bring it about. */
const LATELY_MS = 60_000;
const RESERVE_RETRY_MS = 600_000;
const EVICTION_TIMEOUT_MS = 5000;
const EVICTION_POLL_MS = 10;

const shortGauge = new Gauge({ name: 'bursar_disk_short', help: "Whether Bursar's own disk is short of space." });
const evictions = new Counter({ name: 'bursar_disk_evictions_total', help: "Runs stopped for filling Bursar's disk." });

/** What is remembered for as long as space is short. */
interface Shortage {
  /** The most room that there has been since the last survey. Nothing is measured again until that has shrunk. */
  roomBytes: number;
  firstSeen: Map<string, Suspect['before']>;
  /** For each, the room at which half of what they took has come back. */
  blamedLogins: Map<string, number>;
}

/** Keeps jobs from filling the disk that Postgres is on. It needs no database, since that may be what has failed. */
export class DiskGuard {
  readonly #stateDir: string;
  readonly #launcher: Launcher;
  readonly #log: Logger;
  #shortage: Shortage | undefined;
  /** Files that changed before this have been answered for, or are too old to matter. */
  #recentFromMs = 0;
  #reserveFailedAtMs = 0;
  #fullAtMs = 0;

  constructor(stateDir: string, launcher: Launcher, log: Logger) {
    this.#stateDir = stateDir;
    this.#launcher = launcher;
    this.#log = log;
  }

  measure(): Space {
    const space = measureSpace(this.#stateDir);
    if (isFull(space)) this.#fullAtMs = Date.now();
    return space;
  }

  hasBeenFullSince(instantMs: number): boolean {
    return isFull(this.measure()) || this.#fullAtMs >= instantMs;
  }

  objectionTo(priority: Priority, login: string, space: Space): string | undefined {
    return objectionTo(priority, this.#shortage?.blamedLogins.has(login) ?? false, space);
  }

  /** One look at the disk. While it has room, that is two system calls. */
  async check(): Promise<void> {
    const space = this.measure();
    shortGauge.set(Number(isShort(space)));
    await this.#tendReserve(space);
    if (!isShort(space)) {
      this.#shortage = undefined;
      this.#recentFromMs = Math.max(this.#recentFromMs, Date.now() - LATELY_MS);
      return;
    }
    if (!this.#shortage) this.#log.warn(space, "Bursar's own disk is short of space");
    this.#shortage ??= { roomBytes: Infinity, firstSeen: new Map(), blamedLogins: new Map() };
    const shortage = this.#shortage;
    for (const [login, roomBytes] of shortage.blamedLogins)
      if (space.roomBytes >= roomBytes) shortage.blamedLogins.delete(login);
    const hasShrunk = shortage.roomBytes - space.roomBytes >= negligibleBytes(space);
    shortage.roomBytes = hasShrunk ? space.roomBytes : Math.max(shortage.roomBytes, space.roomBytes);
    if (hasShrunk) await this.#evict(await this.#findFillers(shortage));
  }

  async #tendReserve(space: Space): Promise<void> {
    // Not every filesystem can set space aside.
    if (space.reservedBytes === 0 && Date.now() - this.#reserveFailedAtMs < RESERVE_RETRY_MS) return;
    await adjustReserve(this.#stateDir, space).catch((error) => {
      this.#reserveFailedAtMs = Date.now();
      this.#log.warn({ err: error }, 'could not resize the reserve of disk space');
    });
  }

  #watchedRuns(): WatchedRun[] {
    return this.#launcher.names().flatMap((name) => {
      const { trail, tmp, cgroups: [cgroup] = [] } = this.#launcher.holdingsOf(name);
      if (!trail || !tmp || !this.#launcher.isUnderWay(name)) return [];
      return { ...trail, name, tmp: [tmp, tmpImageOf(tmp)], pids: cgroup ? processesIn(cgroup) : [] };
    });
  }

  /** Judges footprints, each of these runs together, against their first ones in this shortage. */
  #judge(
    footprints: { key: string; runs: WatchedRun[]; footprint: Footprint }[],
    { firstSeen }: Shortage,
  ): (Suspect & { runs: WatchedRun[] })[] {
    const space = this.measure();
    const suspects = footprints.map(({ key, runs, footprint: { bytes, recentBytes } }) => {
      const before = firstSeen.get(key);
      if (!before || bytes < before.bytes) firstSeen.set(key, { bytes, roomBytes: space.roomBytes });
      const roomAtLaunchBytes = Math.max(...runs.map((run) => run.roomAtLaunchBytes));
      return { runs, bytes, recentBytes, roomAtLaunchBytes, before };
    });
    return isShort(space) ? fillersAmong(suspects, space) : [];
  }

  async #findFillers(shortage: Shortage): Promise<WatchedRun[]> {
    const watched = this.#watchedRuns();
    const survey = await Survey.of(this.#stateDir, watched, this.#recentFromMs);
    const ofRuns = [...(await survey.runs())].map(([run, footprint]) => ({ key: run.name, runs: [run], footprint }));
    const caught = this.#judge(ofRuns, shortage).filter(
      ({ runs, before, recentBytes }) => before || sum(runs, (run) => survey.madeBy(run)) >= recentBytes / 2,
    );
    for (const filler of caught) this.#blame(filler, shortage);
    if (caught.length > 0) return caught.flatMap(({ runs }) => runs);

    const runsOf = Map.groupBy(watched, ({ uid }) => uid);
    const ofOwners = [...(await survey.owners())].map(([uid, footprint]) => ({
      key: `uid ${uid}`,
      runs: mustGet(runsOf, uid),
      footprint,
    }));
    return this.#judge(ofOwners, shortage).flatMap((owner) => {
      this.#blame(owner, shortage);
      return runsToBlame(owner, owner.runs, writtenBy);
    });
  }

  #blame({ runs, recentBytes }: Footprint & { runs: WatchedRun[] }, { blamedLogins }: Shortage): void {
    const roomBytes = this.measure().roomBytes + recentBytes / 2;
    for (const { login } of runs) {
      if (!blamedLogins.has(login)) this.#log.warn({ login }, "one person's files are filling Bursar's own disk");
      blamedLogins.set(login, Math.max(roomBytes, blamedLogins.get(login) ?? 0));
    }
  }

  async #evict(runs: WatchedRun[]): Promise<void> {
    if (runs.length === 0) return;
    for (const { name, login } of runs) {
      this.#launcher.signal(name, 'evict');
      evictions.inc();
      this.#log.warn({ run: name, login }, "stopped a run that was filling Bursar's own disk");
    }
    const deadlineMs = Date.now() + EVICTION_TIMEOUT_MS;
    const isLeft = ({ name }: WatchedRun): boolean => this.#launcher.isUnderWay(name);
    while (runs.some(isLeft) && Date.now() < deadlineMs) await delay(EVICTION_POLL_MS);
    this.#recentFromMs = Date.now();
    // Now, since recording their ends may need this very space.
    await Promise.all(runs.filter((run) => !isLeft(run)).map(({ name }) => removeTmp(this.#launcher.holdingsOf(name))));
  }
}
