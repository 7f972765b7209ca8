import type { Pool } from '#policy/site/pools.ts';
import { mustGet } from '#shared/collections.ts';
import { Backlog } from '../planning/backlog.ts';
import { Heap } from '../planning/heap.ts';
import { plan } from '../planning/plan.ts';
import { type Plan, type QueuedJob, type RunningJob, uniform } from '../planning/snapshot.ts';

const NO_NODES = new Set<string>();
const NO_HOLDS = new Map<string, never>();

/** A job, with what only the simulator knows about it, and what has become of it so far. */
export interface SimulatedJob {
  job: QueuedJob;
  runtimeMs: number;
  /** Until its first start, and Infinity before that. */
  waitMs: number;
  /** Whether it had to wait for anything but a preempted job to stop. */
  hasQueued: boolean;
  /** How long its preempted runs had run. */
  preemptedMs: number;
  onEnd: (nowMs: number) => void;
}

/** Pools on a simulated clock: arrivals and ends are events, and production's `plan` answers each of them. */
export class SimulatedCluster {
  /** How long all preempted runs had run. */
  preemptedMs = 0;
  readonly #pools: readonly Pool[];
  readonly #stepMs: number;
  readonly #events = new Heap<{ atMs: number; happen: () => void }>((a, b) => a.atMs - b.atMs);
  readonly #unfinished = new Map<string, SimulatedJob>();
  readonly #waiting = new Backlog();
  readonly #running = new Map<string, RunningJob>();
  #promises: Plan['promises'] = new Map();
  #newcomers: SimulatedJob[] = [];
  #nowMs = 0;

  /** Arrivals and ends move to the nearest multiple of `stepMs`, so that a crowd of them shares one pass. */
  constructor(pools: readonly Pool[], stepMs = 1) {
    this.#pools = pools;
    this.#stepMs = stepMs;
  }

  submit(asked: QueuedJob, runtimeMs: number, onEnd: SimulatedJob['onEnd'] = () => {}): SimulatedJob {
    const job = uniform({ ...asked, submittedAtMs: Math.max(this.#nowMs, this.#onStep(asked.submittedAtMs)) });
    const simulated = { job, runtimeMs, waitMs: Infinity, hasQueued: true, preemptedMs: 0, onEnd };
    this.#at(job.submittedAtMs, () => {
      this.#unfinished.set(job.id, simulated);
      this.#waiting.add(job);
      this.#newcomers.push(simulated);
    });
    return simulated;
  }

  runUntil(untilMs: number): void {
    const events = this.#events;
    while (events.first && events.first.atMs <= untilMs) {
      this.#nowMs = events.first.atMs;
      while (events.first?.atMs === this.#nowMs) events.pop()?.happen();
      if (this.#waiting.size > 0) this.#pass();
    }
  }

  #pass(): void {
    const { starts, preemptions, promises } = plan({
      nowMs: this.#nowMs,
      pools: this.#pools,
      outOfService: NO_NODES,
      holds: NO_HOLDS,
      waiting: this.#waiting,
      running: [...this.#running.values()],
      promises: this.#promises,
    });
    this.#promises = promises;
    for (const start of starts) this.#start(start);
    for (const { victimId, forJobId } of preemptions) this.#preempt(mustGet(this.#running, victimId), forJobId);
    for (const newcomer of this.#newcomers) newcomer.hasQueued = newcomer.waitMs > 0 && !promises.has(newcomer.job.id);
    this.#newcomers = [];
  }

  #start({ jobId, node, gpuSlots }: Plan['starts'][number]): void {
    const simulated = mustGet(this.#unfinished, jobId);
    const { job, runtimeMs, preemptedMs } = simulated;
    const run = { job, node, gpuSlots, startedAtMs: this.#nowMs, isStopping: false, yieldsTo: null };
    this.#waiting.remove(jobId);
    this.#running.set(jobId, run);
    simulated.waitMs = Math.min(simulated.waitMs, this.#nowMs - job.submittedAtMs);
    // A preempted job is taken to have checkpointed.
    this.#at(this.#onStep(this.#nowMs + runtimeMs - preemptedMs), () => {
      if (run.isStopping) return;
      this.#running.delete(jobId);
      this.#unfinished.delete(jobId);
      this.#waiting.served(run);
      simulated.onEnd(this.#nowMs);
    });
  }

  #preempt(run: RunningJob, forJobId: string): void {
    const { job, startedAtMs } = run;
    run.isStopping = true;
    run.yieldsTo = forJobId;
    mustGet(this.#unfinished, job.id).preemptedMs += this.#nowMs - startedAtMs;
    this.preemptedMs += this.#nowMs - startedAtMs;
    this.#at(this.#nowMs + job.graceMs, () => {
      this.#running.delete(job.id);
      this.#waiting.add(job);
    });
  }

  #onStep(ms: number): number {
    return Math.round(ms / this.#stepMs) * this.#stepMs;
  }

  #at(atMs: number, happen: () => void): void {
    this.#events.push({ atMs: Math.max(atMs, this.#nowMs), happen });
  }
}
