import { existsSync } from 'node:fs';
import { indexBy, mustGet } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { errorMessage } from '#shared/problem.ts';
import type { Context } from '../../../context.ts';
import { cancelJobs } from '../../../jobs/cancel.ts';
import { loadJobs } from '../../../jobs/store.ts';
import { runLimitSeconds } from '../../../ledger/settle.ts';
import type { Policy } from '../../../policy.ts';
import type { Job, StoredSubmission } from '../../../tables.ts';
import { environmentOf } from '../../environment.ts';
import { type Identity, loadIdentities, outputPath } from '../../identity.ts';
import { GATE_QOS } from '../names.ts';
import { tool } from '../tools.ts';
import { toMib } from '../units.ts';
import { loadAccountNames, type Placement, placementOf, reservedBy, shapeOf } from './placement.ts';
import { batchScript, disguised } from './script.ts';

/** munge refuses clocks that are further apart, so no run of a new job can seem older than this. */
const CLOCK_SKEW_MS = 300_000;

/** Refusals that trying again will not change: Slurm's, and the kernel's of an environment that is too large. */
const HOPELESS =
  /node configuration is not available|generic resource|Memory specification|Node count spec|processors|E2BIG/i;

function sbatchArguments(
  job: Job,
  { uid, gid }: Identity,
  { Account, Partition, ExcNodeList }: Placement,
  policy: Policy,
): string[] {
  const { nodes, cpus, memoryBytes, gpus } = reservedBy(job, policy.site).resources;
  return [
    '--parsable',
    `--uid=${uid}`,
    `--gid=${gid}`,
    `--job-name=bursar-${job.id}`,
    `--account=${Account}`,
    `--partition=${Partition}`,
    `--qos=${GATE_QOS}`,
    '--time=1',
    `--nodes=${nodes}`,
    `--ntasks=${nodes}`,
    `--cpus-per-task=${cpus}`,
    `--mem=${toMib(memoryBytes)}`,
    ...(gpus > 0 ? [`--gres=gpu:${gpus}`] : []),
    ...(ExcNodeList ? [`--exclude=${ExcNodeList}`] : []),
    job.priority === 'batch' ? '--requeue' : '--no-requeue',
    '--export=ALL',
    '--chdir=/',
    '--output=/dev/null',
    '--propagate=NONE',
  ];
}

/** Hands a job to Slurm's gate, and gives its id there. */
async function sbatch(job: Job, submission: StoredSubmission, identity: Identity, args: string[]): Promise<string> {
  const script = batchScript({
    ...submission,
    home: identity.home,
    outputPath: outputPath(identity, job.id),
    earlierRuns: job.runCount,
    limitSeconds: runLimitSeconds(job),
  });
  const env = disguised(environmentOf(job, identity, submission.env));
  const answer = await tool('sbatch', args, { input: script, env });
  const slurmId = /^\d+/.exec(answer)?.[0];
  if (!slurmId) throw new Error('sbatch gave no job id.');
  return slurmId;
}

/**
 * Sends jobs to Slurm, and says why for those that it could not. Each goes to the gate, and is let through only once
 * its Slurm id is stored. So when an answer is lost and the job is sent again, the first copy can never run.
 */
export async function sendJobs(context: Context, jobs: Job[], policy: Policy): Promise<Map<string, string>> {
  const { db, serially, stateDir } = context;
  const obstacles = new Map<string, string>();
  if (jobs.length === 0) return obstacles;
  const numbers = jobs.map(({ number }) => number);
  const personIds = jobs.map(({ personId }) => personId);
  const budgetIds = jobs.map(({ budgetId }) => budgetId);
  const [submissions, identities, accounts] = await Promise.all([
    db.selectFrom('submission').selectAll().where(isAnyOf('number', numbers)).execute(),
    loadIdentities(db, policy, stateDir, personIds),
    loadAccountNames(db, budgetIds),
  ]);
  const submissionOf = indexBy(submissions, ({ number }) => number);

  async function send(job: Job): Promise<void> {
    const identity = identities.get(job.personId);
    const placement = placementOf(job, policy, accounts);
    if (!identity || !placement) throw new Error('Its account or login is not there.');
    if (!identity.isHostUser && !existsSync(identity.home)) throw new Error('Its home is being made.');
    const args = sbatchArguments(job, identity, placement, policy);
    const slurmId = await sbatch(job, mustGet(submissionOf, job.number), identity, args);
    const shape = { ...shapeOf(reservedBy(job, policy.site)), TimeLimit: '1', ExcNodeList: placement.ExcNodeList };
    await serially(async (trx) => {
      const progress = { isOpen: true, settledMs: Date.now() - CLOCK_SKEW_MS, runningMs: null, isOverdue: false };
      const link = { jobId: job.id, slurmId, shape, outputPath: null, ...progress };
      await trx.insertInto('slurmLink').values(link).execute();
      await trx.updateTable('job').set({ engineId: slurmId }).where('id', '=', job.id).execute();
    });
  }

  for (const job of jobs) {
    await send(job).catch(async (error) => {
      const message = errorMessage(error);
      if (!HOPELESS.test(message)) return obstacles.set(job.id, message);
      const reason = `Slurm cannot run it. ${message}`;
      return serially(async (trx) => {
        const current = await loadJobs(trx, [job.id]);
        await cancelJobs(
          trx,
          current.map((each) => ({ job: each, reason })),
          new Date(),
        );
      });
    });
  }
  return obstacles;
}
