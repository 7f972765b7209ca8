import { sql } from 'kysely';
import type { Account } from '#policy/accounts.ts';
import type { Resources } from '#policy/resources.ts';
import type { Site } from '#policy/site.ts';
import { distinct } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { runLimitSeconds } from '../../../ledger/settle.ts';
import { modelsFor, suits } from '../../../planning/fit.ts';
import type { Policy } from '../../../policy.ts';
import type { Db, Job } from '../../../tables.ts';
import { budgetAccount } from '../names.ts';
import { qosOf } from '../sync/qos.ts';
import { toMib, toMinutes } from '../units.ts';

/** Where a job belongs in Slurm, by scontrol's keys. */
export type Placement = Record<'Account' | 'QOS' | 'Partition' | 'ExcNodeList', string>;

/** The Slurm account of each of these budgets. */
export async function loadAccountNames(db: Db, budgetIds: number[]): Promise<Map<number, string>> {
  if (budgetIds.length === 0) return new Map();
  const rows = await db
    .selectFrom('budget')
    .innerJoin('course', 'course.id', 'budget.courseId')
    .leftJoin('team', (join) => join.onRef('team.id', '=', 'holderId').on('holderKind', '=', 'team'))
    .leftJoin('member', (join) => join.onRef('member.id', '=', 'holderId').on('holderKind', '!=', 'team'))
    .leftJoin('person', 'person.id', 'member.personId')
    .select(['budget.id', 'tag', sql<string>`coalesce(team.name, person.login)`.as('holder')])
    .where(isAnyOf('budget.id', distinct(budgetIds)))
    .execute();
  return new Map(rows.map(({ id, tag, holder }) => [id, budgetAccount(tag, holder, id)]));
}

/** The pool's nodes whose GPUs are of a model that the job may not have. */
function excludedNodes({ resources }: Job, { gpuModels, pool }: Account): string[] {
  const models = modelsFor(resources.gpuModel, gpuModels);
  return models ? pool.nodes.filter((node) => !suits(node, resources, models)).map(({ name }) => name) : [];
}

/** Undefined once the course has lost the job's type, which cancels the job. */
export function placementOf(job: Job, policy: Policy, accounts: ReadonlyMap<number, string>): Placement | undefined {
  const { tag, accounts: offered } = policy.course(job.courseId);
  const account = offered.find(({ jobType }) => jobType === job.jobType);
  const Account = accounts.get(job.budgetId);
  if (!account || !Account) return undefined;
  const QOS = qosOf(policy.site, tag, account).name;
  return { Account, QOS, Partition: job.pool, ExcNodeList: excludedNodes(job, account).join(',') };
}

/** A job with the resources that it takes in Slurm, which knows nothing of a shared GPU. */
export function reservedBy(job: Job, { pools }: Site): Job {
  const isShared = pools.get(job.pool)?.nodes.every(({ sharedGpu }) => sharedGpu);
  return isShared ? { ...job, resources: { ...job.resources, gpus: 0 } } : job;
}

type Shaped = Pick<Job, 'resources' | 'timeLimitSeconds' | 'heldSeconds'>;

/** A job's time limit and resources, by scontrol's keys. */
export const shapeOf = (job: Shaped): Record<string, string> => ({
  TimeLimit: String(Math.max(1, toMinutes(runLimitSeconds(job)))),
  ...sizeOf(job.resources),
});

export function sizeOf({ nodes, cpus, memoryBytes, gpus }: Resources): Record<string, string> {
  return {
    NumNodes: `${nodes}-${nodes}`,
    NumTasks: String(nodes),
    CPUsPerTask: String(cpus),
    MinCPUsNode: String(cpus),
    NumCPUs: String(cpus * nodes),
    MinMemoryNode: String(toMib(memoryBytes)),
    Gres: `gpu:${gpus}`,
  };
}
