import { resolve } from 'node:path';
import type { Finding } from '#api/finding.ts';
import { indexBy, mustGet } from '#shared/collections.ts';
import type { Context } from '../../context.ts';
import { startRuns } from '../../jobs/runs.ts';
import { type RunEnd, runLimitSeconds } from '../../ledger/settle.ts';
import type { Plan } from '../../planning/snapshot.ts';
import type { Policy } from '../../policy.ts';
import type { Job } from '../../tables.ts';
import { environmentOf } from '../environment.ts';
import { Launcher, type RunKey } from './launcher.ts';
import { type PutOff, prepareStarts } from './prepare.ts';

const keyOf = ({ id, runCount }: Job): RunKey => ({ jobId: id, runNumber: runCount });

/** The local engine's hands: it turns planned starts into processes, stops them, and notices their ends. */
export class Runner {
  readonly findings: Finding[] = [];
  /** Resolves once `findings` says what this host enforces. */
  readonly ready = Promise.resolve();
  readonly #context: Context;
  readonly #launcher: Launcher;

  constructor(context: Context, onExit: () => void) {
    this.#context = context;
    this.#launcher = new Launcher(context.stateDir, onExit);
  }

  /** A process starts only after its run has committed, so no run can happen unrecorded or twice. */
  async start(starts: Plan['starts'], policy: Policy): Promise<PutOff[]> {
    if (starts.length === 0) return [];
    const { serially, log } = this.#context;
    const { ready, putOff } = await prepareStarts(this.#context, starts, policy);
    const now = new Date();
    const runs = ready.map(({ jobId, place }) => ({ jobId, run: { ...place, startedAtMs: now.getTime() } }));
    const prepared = indexBy(ready, ({ jobId }) => jobId);

    for (const job of await serially((trx) => startRuns(trx, runs, now))) {
      const { identity, place, submission } = mustGet(prepared, job.id);
      const { command, script, workdir, env, requestId } = submission;
      const limitSeconds = runLimitSeconds(job);
      this.#launcher.start({
        ...keyOf(job),
        identity,
        command: command ?? [],
        script,
        workdir: resolve(identity.home, workdir ?? '.'),
        env: environmentOf(job, identity, env, {
          endsAtMs: now.getTime() + limitSeconds * 1000,
          port: place.endpoint?.port,
          visibleGpus: place.gpuSlots.join(','),
        }),
        limitSeconds,
        graceSeconds: job.graceSeconds,
      });
      log.info({ requestId, ...keyOf(job), node: place.node }, 'run started');
    }
    return putOff;
  }

  /** Passes on the stop requests of these running jobs. */
  stopRequested(running: Iterable<Job>): void {
    for (const job of running) if (job.stopRequest) this.#launcher.stop(keyOf(job));
  }

  /** The runs of these running jobs that are over. */
  endsAmong(running: Iterable<Job>): RunEnd[] {
    return [...running].flatMap(
      (job) =>
        this.#launcher.endOf(keyOf(job), {
          limitSeconds: runLimitSeconds(job),
          startedAtMs: job.run?.startedAtMs ?? 0,
        }) ?? [],
    );
  }

  forget(ends: RunEnd[]): void {
    for (const end of ends) this.#launcher.forget(end);
  }
}
