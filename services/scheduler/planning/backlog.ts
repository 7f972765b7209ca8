import type { Priority } from '#policy/site/job-types.ts';
import { byArrival, type QueuedJob, type RunningJob } from './snapshot.ts';

/** One person's waiting jobs that differ only in age, the oldest first. If the first cannot start, none of them can. */
export interface Lane {
  key: string;
  /** The same for all jobs that find the same room on the same nodes, whoever owns them. */
  shape: string;
  /** The same for all jobs with as many GPUs and cores. */
  size: string;
  jobs: [QueuedJob, ...QueuedJob[]];
}

const shapeOf = ({ courseId, cpus, memoryBytes, gpus, gpuModels, limitMs, graceMs }: QueuedJob): string =>
  `${courseId} ${cpus} ${memoryBytes} ${gpus} ${gpuModels} ${limitMs} ${graceMs}`;

/** The waiting jobs, kept sorted into lanes from one pass to the next, so that a pass need not look at each job. */
export class Backlog {
  readonly #queues: Record<Priority, Map<string, Map<string, Lane>>> = { interactive: new Map(), batch: new Map() };
  readonly #entries = new Map<string, { job: QueuedJob; lane: Lane }>();
  readonly #lastServed = new Map<number, RunningJob>();

  constructor(jobs: Iterable<QueuedJob> = []) {
    for (const job of jobs) this.add(job);
  }

  get size(): number {
    return this.#entries.size;
  }

  get(id: string): QueuedJob | undefined {
    return this.#entries.get(id)?.job;
  }

  lanes(pool: string, priority: Priority): Lane[] {
    return [...(this.#queues[priority].get(pool)?.values() ?? [])];
  }

  /** Adds a job, or replaces the one with its id. */
  add(job: QueuedJob): void {
    this.remove(job.id);
    const lanes = this.#lanesFor(job);
    const shape = shapeOf(job);
    const key = `${job.personId} ${job.teamId} ${shape}`;
    let lane = lanes.get(key);
    if (lane) {
      lane.jobs.splice(lane.jobs.findLastIndex((other) => byArrival(other, job) < 0) + 1, 0, job);
    } else {
      lane = { key, shape, size: `${job.gpus} ${job.cpus}`, jobs: [job] };
      lanes.set(key, lane);
    }
    this.#entries.set(job.id, { job, lane });
  }

  remove(id: string): void {
    const entry = this.#entries.get(id);
    if (!entry) return;
    const { job, lane } = entry;
    this.#entries.delete(id);
    if (lane.jobs.length === 1) this.#lanesFor(job).delete(lane.key);
    else lane.jobs.splice(lane.jobs.indexOf(job), 1);
  }

  /** Records that a run has finished its job. */
  served(run: RunningJob): void {
    this.#lastServed.set(run.job.personId, run);
  }

  /**
   * Since when a job has been its owner's next: its submission, or the start of a like job before it. Ranking by this
   * makes people take turns where they cannot each hold a share, as on a single GPU.
   */
  nextSinceMs(job: QueuedJob): number {
    const last = this.#lastServed.get(job.personId);
    if (!last || byArrival(last.job, job) > 0) return job.submittedAtMs;
    const isAlike = last.job.cpus === job.cpus && last.job.gpus === job.gpus && last.job.limitMs === job.limitMs;
    return isAlike ? Math.max(last.startedAtMs, job.submittedAtMs) : job.submittedAtMs;
  }

  #lanesFor({ priority, pool }: QueuedJob): Map<string, Lane> {
    return this.#queues[priority].getOrInsertComputed(pool, () => new Map());
  }
}
