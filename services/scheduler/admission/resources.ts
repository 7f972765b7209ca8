import type { Account } from '#policy/accounts.ts';
import { formatSize } from '#policy/quantities.ts';
import type { Amounts, Resources } from '#policy/resources.ts';
import { capacityOf, modelsFor, suits } from '../planning/fit.ts';
import { type Refusal, refuse } from './refusal.ts';

export type AskedResources = Partial<Amounts> & { gpuModel?: string };

const LABELS: Record<keyof Amounts, string> = {
  gpus: 'GPUs',
  cpus: 'cores',
  memoryBytes: 'memory',
  tmpBytes: '/tmp',
  nodes: 'nodes',
};
const AMOUNTS = Object.keys(LABELS) as (keyof Amounts)[];

const show = (key: keyof Amounts, amount: number): string =>
  key.endsWith('Bytes') ? `${formatSize(amount)} of ${LABELS[key]}` : `${amount} ${LABELS[key]}`;

function checkAmounts(resources: Resources, { name, perJob, perUser }: Account): Refusal | undefined {
  const perUserAmounts: Partial<Amounts> = perUser;
  for (const resource of AMOUNTS) {
    const requested = resources[resource] ?? 0;
    const limit = Math.min(perJob[resource] ?? Infinity, perUserAmounts[resource] ?? Infinity);
    if (requested <= limit) continue;
    const detail = `A job in ${name} may have ${show(resource, limit)} at most, and you asked for ${show(resource, requested)}.`;
    return refuse('exceeds_limit', detail, { resource, requested, limit });
  }
  return undefined;
}

/** Fills in what a job left out, and refuses what its account does not allow or no node could ever give. */
export function resolveResources(asked: AskedResources, account: Account): Resources | Refusal {
  const { pool } = account;
  const stated = { ...account.perJob, ...account.defaults, ...asked };
  const { gpus = 0, cpus = 1, tmpBytes = null } = stated;
  const gpuModel = gpus > 0 ? (stated.gpuModel ?? null) : null;
  if (gpuModel && account.gpuModels && !account.gpuModels.includes(gpuModel)) {
    const detail = `${account.name} may use these GPU models: ${account.gpuModels.join(', ')}.`;
    return refuse('exceeds_limit', detail, { resource: 'gpuModel', allowed: account.gpuModels });
  }

  const suitable = pool.nodes.filter((node) => suits(node, { gpus, cpus }, modelsFor(gpuModel, account.gpuModels)));
  const shares = suitable.map((node) => Math.floor((node.memoryBytes * cpus) / capacityOf(node, pool.overcommit).cpus));
  const memoryBytes = stated.memoryBytes ?? (shares.length > 0 ? Math.min(...shares) : 0);
  // `perJob.nodes` is a ceiling: a job that does not ask for several nodes cannot use them.
  const resources = { gpus, gpuModel, cpus, memoryBytes, tmpBytes, nodes: asked.nodes ?? account.defaults.nodes ?? 1 };

  const excess = checkAmounts(resources, account);
  if (excess) return excess;
  if (suitable.some((node) => memoryBytes <= node.memoryBytes)) return resources;
  const wanted = `${show('cpus', cpus)}, ${show('memoryBytes', memoryBytes)} and ${gpus} ${gpuModel ? `${gpuModel} ` : ''}GPUs`;
  return refuse('never_fits', `No node in the pool ${pool.name} has ${wanted}. Ask for less.`, { pool: pool.name });
}
