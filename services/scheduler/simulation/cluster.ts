import type { Pool } from '#policy/site/pools.ts';
import { mustGet } from '#shared/collections.ts';
import { Backlog } from '../planning/backlog.ts';
import { Heap } from '../planning/heap.ts';
import { plan } from '../planning/plan.ts';
import type { Plan, QueuedJob, RunningJob } from '../planning/snapshot.ts';

/** A job with what only the simulator knows about it. */
export interface SimulatedJob {
  job: QueuedJob;
  runtimeMs: number;
  /** A job that has not started after this long is withdrawn. */
  patienceMs?: number;
}

export interface Outcome extends SimulatedJob {
  /** Until its first start, or until it was withdrawn. Infinity if the simulation ended first. */
  waitMs: number;
  /** Whether it ever waited for anything but a preempted job to stop. */
  hasQueued: boolean;
  /** How long its preempted runs had run. */
  preemptedMs: number;
}

export interface SimulationOptions {
  /** Arrivals and ends move to the nearest multiple of this, so that a crowd of them shares one pass. */
  stepMs?: number;
  untilMs?: number;
}

/** The pools on a simulated clock: arrivals and ends are events, and production's `plan` answers each of them. */
class SimulatedCluster {
  readonly outcomes = new Map<string, Outcome>();
  readonly #pools: readonly Pool[];
  readonly #stepMs: number;
  readonly #events = new Heap<{ atMs: number; happen: () => void }>((a, b) => a.atMs - b.atMs);
  readonly #waiting = new Backlog();
  readonly #running = new Map<string, RunningJob>();
  #promises: Plan['promises'] = new Map();
  #newcomers: Outcome[] = [];
  #nowMs = -Infinity;

  constructor(pools: readonly Pool[], stepMs: number) {
    this.#pools = pools;
    this.#stepMs = stepMs;
  }

  submit(simulated: SimulatedJob): void {
    const job = { ...simulated.job, submittedAtMs: this.#onStep(simulated.job.submittedAtMs) };
    const outcome = { ...simulated, job, waitMs: Infinity, hasQueued: true, preemptedMs: 0 };
    this.outcomes.set(job.id, outcome);
    this.#at(job.submittedAtMs, () => {
      this.#waiting.add(job);
      this.#newcomers.push(outcome);
    });
  }

  run(untilMs: number): void {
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
    for (const outcome of this.#newcomers) {
      outcome.hasQueued = outcome.waitMs > 0 && !promises.has(outcome.job.id);
      if (outcome.hasQueued && outcome.patienceMs) this.#withdrawAfter(outcome, outcome.patienceMs);
    }
    this.#newcomers = [];
  }

  #start({ jobId, node, gpuSlots }: Plan['starts'][number]): void {
    const outcome = mustGet(this.outcomes, jobId);
    const { job, runtimeMs, preemptedMs } = outcome;
    const run = { job, node, gpuSlots, startedAtMs: this.#nowMs, isStopping: false, yieldsTo: null };
    this.#waiting.remove(jobId);
    this.#running.set(jobId, run);
    outcome.waitMs = Math.min(outcome.waitMs, this.#nowMs - job.submittedAtMs);
    // A preempted job is taken to have checkpointed.
    this.#at(this.#onStep(this.#nowMs + Math.max(0, runtimeMs - preemptedMs)), () => {
      if (run.isStopping) return;
      this.#running.delete(jobId);
      this.#waiting.served(run);
    });
  }

  #preempt(run: RunningJob, forJobId: string): void {
    const { job } = run;
    run.isStopping = true;
    run.yieldsTo = forJobId;
    mustGet(this.outcomes, job.id).preemptedMs += this.#nowMs - run.startedAtMs;
    this.#at(this.#nowMs + job.graceMs, () => {
      this.#running.delete(job.id);
      this.#waiting.add(job);
    });
  }

  #withdrawAfter(outcome: Outcome, patienceMs: number): void {
    this.#at(this.#onStep(this.#nowMs + patienceMs), () => {
      if (outcome.waitMs < Infinity) return;
      outcome.waitMs = patienceMs;
      this.#waiting.remove(outcome.job.id);
    });
  }

  #onStep(ms: number): number {
    return Math.round(ms / this.#stepMs) * this.#stepMs;
  }

  #at(atMs: number, happen: () => void): void {
    this.#events.push({ atMs: Math.max(atMs, this.#nowMs), happen });
  }
}

const NO_NODES = new Set<string>();
const NO_HOLDS = new Map<string, never>();

/** Runs jobs through the pools, and returns what became of each, in the same order. */
export function simulate(
  pools: readonly Pool[],
  jobs: readonly SimulatedJob[],
  { stepMs = 1, untilMs = Infinity }: SimulationOptions = {},
): Outcome[] {
  const cluster = new SimulatedCluster(pools, stepMs);
  for (const job of jobs) cluster.submit(job);
  cluster.run(untilMs);
  return [...cluster.outcomes.values()];
}
