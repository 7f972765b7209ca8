import { resolve } from 'node:path';
import type { Finding } from '#api/finding.ts';
import { indexBy, mustGet } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import type { Context } from '../../context.ts';
import { type RunStart, startRuns } from '../../jobs/runs.ts';
import { type RunEnd, runLimitSeconds } from '../../ledger/settle.ts';
import type { Plan } from '../../planning/snapshot.ts';
import type { Policy } from '../../policy.ts';
import type { Job } from '../../tables.ts';
import { environmentOf } from '../environment.ts';
import { loadIdentities } from '../identity.ts';
import { Launcher, type RunKey } from './launcher.ts';

const keyOf = ({ id, runCount }: Job): RunKey => ({ jobId: id, runNumber: runCount });

/** The local engine's hands: it turns planned starts into processes, stops them, and notices their ends. */
export class Runner {
  readonly findings: Finding[] = [];
  readonly #context: Context;
  readonly #launcher: Launcher;

  constructor(context: Context, onExit: () => void) {
    this.#context = context;
    this.#launcher = new Launcher(context.stateDir, onExit);
  }

  /** A process starts only after its run has committed, so no run can happen unrecorded or twice. */
  async start(starts: Plan['starts'], policy: Policy): Promise<void> {
    if (starts.length === 0) return;
    const { serially, stateDir, log } = this.#context;
    const now = new Date();
    const runs = starts.map(
      ({ jobId, node, gpuSlots }): RunStart => ({
        jobId,
        run: { node, gpuSlots, startedAtMs: now.getTime(), endpoint: null },
      }),
    );
    const { jobs, submissions, identities } = await serially(async (trx) => {
      const jobs = await startRuns(trx, runs, now);
      const rows = await trx
        .selectFrom('submission')
        .selectAll()
        .where(
          isAnyOf(
            'number',
            jobs.map(({ number }) => number),
          ),
        )
        .execute();
      const identities = await loadIdentities(
        trx,
        policy,
        stateDir,
        jobs.map(({ personId }) => personId),
      );
      return { jobs, submissions: indexBy(rows, ({ number }) => number), identities };
    });

    for (const job of jobs) {
      const { command, script, workdir, env, requestId } = mustGet(submissions, job.number);
      const identity = mustGet(identities, job.personId);
      this.#launcher.start({
        ...keyOf(job),
        identity,
        command: command ?? [],
        script,
        workdir: resolve(identity.home, workdir ?? '.'),
        env: { ...environmentOf(job, identity, env), CUDA_VISIBLE_DEVICES: job.run?.gpuSlots.join(',') ?? '' },
        limitSeconds: runLimitSeconds(job),
        graceSeconds: job.graceSeconds,
      });
      log.info({ requestId, ...keyOf(job), node: job.run?.node }, 'run started');
    }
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
