import { readFile } from 'node:fs/promises';
import type { Resources } from '#policy/resources.ts';
import type { Pool } from '#policy/site/pools.ts';
import type { Site } from '#policy/site.ts';
import { shippedFile } from '#shared/package-root.ts';
import { hookTableDir, poolQos } from './names.ts';
import { MIB, readSeconds } from './units.ts';

/** One line of slurm.conf: printed by `bursar slurm config`, and looked for by `bursar doctor`. */
export interface Setting {
  key: string;
  value: string;
  /** What goes wrong without it. */
  otherwise: string;
  isEssential?: true;
  /** Whether a live value will do. By default it must hold each of the comma-separated parts of `value`. */
  accepts?(live: string): boolean;
}

/** With MAX_TRES, a job on one node is billed its GPUs, or 1 if it has none: the ledger's rate. */
export const BILLING_WEIGHTS = 'Node=1,GRES/gpu=1';

/** A job without GPUs is billed for each of its nodes, where the ledger counts it once. */
export const billingOf = ({ gpus, nodes }: Resources): number => Math.max(1, gpus) * nodes;

export function settingsFor({ jobTypes, pools }: Site): Setting[] {
  const types = [...jobTypes.values()];
  const graceSeconds = Math.max(1, ...types.map((type) => type.graceSeconds));
  const preemption = 'Interactive jobs wait for batch jobs instead of requeueing them.';
  const isPreempting = types.some(({ priority }) => priority === 'interactive');
  const isFair = pools.values().some(({ order }) => order === 'fair');
  const isWeighty = (live: string): boolean => Number(live) > 0;
  const settings: (Setting | false)[] = [
    {
      key: 'AccountingStorageType',
      value: 'accounting_storage/slurmdbd',
      otherwise: 'There are no accounts, and no run is charged.',
      isEssential: true,
    },
    {
      key: 'AccountingStorageEnforce',
      value: 'associations,limits,qos,safe',
      otherwise: 'Slurm does not hold jobs to their accounts, limits and budgets.',
      isEssential: true,
    },
    { key: 'AccountingStorageTRES', value: 'gres/gpu', otherwise: 'GPUs are not counted.', isEssential: true },
    {
      key: 'SelectType',
      value: 'select/cons_tres',
      otherwise: 'Jobs cannot share a node by cores and GPUs.',
      isEssential: true,
    },
    {
      key: 'SelectTypeParameters',
      value: 'CR_Core_Memory',
      otherwise: 'Memory is handed out twice.',
      accepts: (live) => /memory/i.test(live),
    },
    {
      key: 'PriorityType',
      value: 'priority/multifactor',
      otherwise: 'Slurm counts no usage, so it holds no budget.',
      isEssential: true,
    },
    {
      key: 'PriorityFlags',
      value: 'MAX_TRES',
      otherwise: 'While Bursar is down, jobs with several GPUs and jobs with none can each spend the same hours.',
    },
    {
      key: 'PriorityDecayHalfLife',
      value: '0',
      otherwise: 'While Bursar is down, decay gives spent hours back.',
      accepts: (live) => readSeconds(live) === 0,
    },
    {
      key: 'PriorityUsageResetPeriod',
      value: 'NONE',
      otherwise: 'A reset while Bursar is down gives all spent hours back.',
    },
    {
      key: 'PriorityWeightQOS',
      value: '1000000',
      otherwise: 'Interactive jobs do not go first.',
      accepts: isWeighty,
    },
    isFair && {
      key: 'PriorityWeightFairshare',
      value: '10000',
      otherwise: 'Busy users do not get equal shares.',
      accepts: isWeighty,
    },
    { key: 'PriorityWeightAge', value: '10000', otherwise: 'A job can wait for ever.', accepts: isWeighty },
    isPreempting && { key: 'PreemptType', value: 'preempt/qos', otherwise: preemption },
    isPreempting && { key: 'PreemptMode', value: 'REQUEUE', otherwise: preemption },
    {
      key: 'KillWait',
      value: String(graceSeconds),
      otherwise: `A job gets less than its ${graceSeconds} s to checkpoint.`,
      accepts: (live) => Number.parseInt(live, 10) >= graceSeconds,
    },
    {
      key: 'SchedulerParameters',
      value: 'batch_sched_delay=0,sched_min_interval=100000,sched_interval=2',
      otherwise: 'Notebooks take seconds longer to start.',
      accepts: (live) => live.includes('batch_sched_delay=0'),
    },
    {
      key: 'EnforcePartLimits',
      value: 'ALL',
      otherwise: 'A job that no node can run waits instead of being refused.',
      accepts: (live) => live !== 'NO',
    },
    {
      key: 'GroupUpdateTime',
      value: '30',
      otherwise: 'For minutes after someone joins a course or a team, their jobs cannot open its folders.',
      accepts: (live) => Number.parseInt(live, 10) <= 60,
    },
    {
      key: 'JobSubmitPlugins',
      value: 'lua',
      otherwise:
        'Budgets and limits still hold, but students must name their Slurm account and QOS instead of -A TAG_TYPE, ' +
        'cannot start sessions with srun, and see a job without hours accepted and then cancelled. ' +
        'mustState and gpuModels do not apply to jobs sent straight to Slurm.',
    },
  ];
  return settings.filter((setting) => setting !== false);
}

function partitionLine({ name, nodes, overcommit }: Pool): string {
  const shares = nodes.map(({ memoryBytes, cpus }) => Math.floor(memoryBytes / MIB / (cpus * overcommit)));
  return [
    `PartitionName=${name}`,
    `Nodes=${nodes.map((node) => node.name).join(',') || 'ALL'}`,
    `QOS=${poolQos(name)}`,
    `TRESBillingWeights=${BILLING_WEIGHTS}`,
    ...(overcommit >= 2 ? [`OverSubscribe=FORCE:${Math.floor(overcommit)}`] : []),
    ...(shares.length > 0 ? [`DefMemPerCPU=${Math.max(1, Math.min(...shares))}`] : []),
  ].join(' ');
}

/** What slurm.conf needs for a site, with the steps around it as comments. */
export function slurmConfig(site: Site): string {
  const pools = [...site.pools.values()];
  return [
    '# Before slurmctld reads these lines, create the QOS that the partitions name:',
    `#   sacctmgr -i add qos ${pools.map(({ name }) => poolQos(name)).join(',')}`,
    '# and save what "bursar slurm hook" prints as job_submit.lua, beside slurm.conf.',
    ...settingsFor(site).map(({ key, value }) => `${key}=${value}`),
    '',
    '# One partition for each pool. Where it exists already, keep its Nodes and add the rest.',
    ...pools.map(partitionLine),
    '',
  ].join('\n');
}

/** The submit hook, pointed at this site's table. */
export async function submitHook({ document }: Site, stateDir: string): Promise<string> {
  const hook = await readFile(shippedFile('infra/slurm/job_submit.lua'), 'utf8');
  const path = JSON.stringify(hookTableDir(document, stateDir));
  return hook.replace(/^local TABLE = .*$/m, () => `local TABLE = ${path}`);
}
