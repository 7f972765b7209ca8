import { mustGet } from '#shared/collections.ts';
import { chartOf } from '../../capacity/clashes.ts';
import { type Capacity, loadCapacity } from '../../capacity/store.ts';
import { Backlog } from '../../planning/backlog.ts';
import { queuedJob, runningJob } from '../../planning/jobs.ts';
import type { Plan, RunningJob, Snapshot } from '../../planning/snapshot.ts';
import type { CoursePolicy, Policy, PolicyCache } from '../../policy.ts';
import type { Db, Job } from '../../tables.ts';

/** How long a start that did not happen is left out of the plan, so that others get its room. */
const RETRY_MS = 1000;

/** The unfinished jobs and what surrounds them, kept in memory so that a pass reads only what has changed. */
export class Queue {
  policy: Policy | undefined;
  capacity: Capacity = { outages: new Map(), bookings: [] };
  /** Every change to a job up to this one has been read. */
  revision = -1;
  promises: Plan['promises'] = new Map();

  readonly #db: Db;
  readonly #policies: PolicyCache;
  readonly #rows = new Map<string, Job>();
  readonly #waiting = new Backlog();
  readonly #running = new Map<string, { row: Job; run: RunningJob }>();
  readonly #handedOver = new Map<string, { untilMs: number; reason?: string }>();
  /** The policy under which each course's jobs were last read. */
  readonly #courses = new Map<number, CoursePolicy>();
  #holds: Snapshot['holds'] = new Map();
  #isCapacityStale = true;

  constructor(db: Db, policies: PolicyCache) {
    this.#db = db;
    this.#policies = policies;
  }

  get running(): Job[] {
    return Array.from(this.#running.values(), ({ row }) => row);
  }

  get waitingCount(): number {
    return this.#rows.size - this.#running.size;
  }

  /** Whether the job had been read, and was unfinished, at the last refresh. */
  has(jobId: string): boolean {
    return this.#rows.has(jobId);
  }

  job(jobId: string): Job {
    return mustGet(this.#rows, jobId);
  }

  capacityChanged(): void {
    this.#isCapacityStale = true;
  }

  /** Reads the jobs through `connection`. If anything fails, nothing has been taken in. */
  async refresh(connection: Db, now: Date): Promise<void> {
    const known = [...this.#courses.keys()];
    let [{ rows, revision }, policy] = await Promise.all([
      this.#changes(connection),
      this.#policies.latest(this.#db, known),
    ]);
    const unknown = rows.map(({ courseId }) => courseId).filter((id) => !this.#courses.has(id));
    if (unknown.length > 0) policy = await this.#policies.latest(this.#db, known.concat(unknown));
    if (!policy) return;
    if (this.#isCapacityStale || policy.site !== this.policy?.site) await this.#loadCapacity(policy, now);

    this.policy = policy;
    this.revision = revision;
    const redefined = new Set(known.filter((id) => this.#courses.get(id) !== policy.course(id)));
    if (redefined.size > 0) {
      for (const id of redefined) this.#courses.delete(id);
      for (const row of this.#rows.values()) if (redefined.has(row.courseId)) this.#takeIn(row, policy);
    }
    for (const [id, { untilMs }] of this.#handedOver) {
      if (untilMs <= now.getTime()) this.#takeIn(this.job(id), policy);
    }
    for (const row of rows) this.#takeIn(row, policy);
  }

  /**
   * Takes a job out of the plan until its row changes, or for `RETRY_MS` if it does not start. A notebook stays in,
   * or the jobs that made room for it would return only to be preempted again.
   */
  handOver(jobId: string, nowMs: number, reason?: string): void {
    if (this.#waiting.get(jobId)?.priority === 'batch') this.#waiting.remove(jobId);
    this.#handedOver.set(jobId, { untilMs: nowMs + RETRY_MS, reason });
  }

  whyPutOff(jobId: string): string | undefined {
    return this.#handedOver.get(jobId)?.reason;
  }

  snapshot(nowMs: number): Snapshot {
    return {
      nowMs,
      pools: [...(this.policy?.site.pools.values() ?? [])],
      outOfService: new Set(this.capacity.outages.keys()),
      holds: this.#holds,
      waiting: this.#waiting,
      running: Array.from(this.#running.values(), ({ run }) => run),
      promises: this.promises,
    };
  }

  /** How long the queue can be left alone, unless something is written or a process ends. */
  restMs(nowMs: number): number {
    if (this.#running.size > 0 || this.#handedOver.size > 0) return RETRY_MS;
    if (this.#waiting.size === 0) return Infinity;
    const edges = this.capacity.bookings.flatMap(({ sessions }) =>
      sessions.flatMap(({ startsAtMs, endsAtMs }) => [startsAtMs, endsAtMs]),
    );
    return Math.min(...edges.filter((ms) => ms > nowMs)) - nowMs;
  }

  async #changes(connection: Db): Promise<{ rows: Job[]; revision: number }> {
    const jobs = connection.selectFrom('job').selectAll();
    const newest = connection.selectFrom('job').select(({ fn }) => fn.max('revision').as('revision'));
    if (this.revision >= 0) {
      // Without the upper bound, Postgres reads the whole table whenever a rush has outrun its statistics.
      const changed = jobs.where('revision', '>', this.revision).where('revision', '<=', newest);
      const rows = await changed.orderBy('revision').execute();
      return { rows, revision: rows.at(-1)?.revision ?? this.revision };
    }
    // The revision comes first, so that a change between the two queries is read twice rather than never.
    const latest = await newest.executeTakeFirst();
    const rows = await jobs.where('endedAt', 'is', null).orderBy('number').orderBy('task').execute();
    return { rows, revision: latest?.revision ?? 0 };
  }

  async #loadCapacity({ site }: Policy, now: Date): Promise<void> {
    // Cleared first, so that a change during the load is not missed.
    this.#isCapacityStale = false;
    this.capacity = await loadCapacity(this.#db, now).catch((error) => {
      this.#isCapacityStale = true;
      throw error;
    });
    const holds = [...site.pools.values()].flatMap((pool) => chartOf(pool, this.capacity).holds());
    this.#holds = Map.groupBy(holds, ({ node }) => node);
  }

  #takeIn(row: Job, policy: Policy): void {
    const { id, courseId } = row;
    const ran = this.#running.get(id)?.run;
    this.#running.delete(id);
    this.#waiting.remove(id);
    this.#handedOver.delete(id);
    if (row.endedAt) {
      this.#rows.delete(id);
      if (ran) this.#waiting.served(ran);
      return;
    }

    const course = policy.course(courseId);
    const job = queuedJob(row, course.accounts);
    this.#courses.set(courseId, course);
    this.#rows.set(id, row);
    if (row.run) this.#running.set(id, { row, run: runningJob(job, { ...row, run: row.run }) });
    else this.#waiting.add(job);
  }
}
