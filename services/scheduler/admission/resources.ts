import type { Account } from '#policy/accounts.ts';
import { formatSize } from '#policy/quantities.ts';
import type { Amounts, Resources } from '#policy/resources.ts';
import type { Node } from '#policy/site/pools.ts';
import { distinct, sum } from '#shared/collections.ts';
import { capacityOf, modelsFor, suits } from '../planning/fit.ts';
import { counted, listed, type Refusal, refuse } from './refusal.ts';

export type AskedResources = Partial<Amounts> & { gpuModel?: string };

const SHOWN: Record<keyof Amounts, (amount: number) => string> = {
  nodes: (count) => counted(count, 'node'),
  gpus: (count) => counted(count, 'GPU'),
  cpus: (count) => counted(count, 'core'),
  memoryBytes: (bytes) => `${formatSize(bytes)} of memory`,
  tmpBytes: (bytes) => `${formatSize(bytes)} of /tmp`,
};
const AMOUNTS = Object.keys(SHOWN) as (keyof Amounts)[];

export const showAmount = (resource: keyof Amounts, amount: number): string => SHOWN[resource](amount);

/** What a job takes over all its nodes, which is what limits count. */
export const totalOf = (resources: Resources, resource: keyof Amounts): number =>
  (resources[resource] ?? 0) * (resource === 'nodes' || resource === 'tmpBytes' ? 1 : resources.nodes);

type Shape = Node & { count: number };
const knownShapes = new WeakMap<readonly Node[], Shape[]>();

/** A pool has many nodes and few kinds of node, so decisions look at the kinds. */
function shapesOf(nodes: readonly Node[]): Shape[] {
  let shapes = knownShapes.get(nodes);
  if (!shapes) {
    const alike = Map.groupBy(nodes, (node) => [node.cpus, node.memoryBytes, node.gpus, node.gpuModel].join());
    shapes = [...alike.values()].flatMap((group) => (group[0] ? { ...group[0], count: group.length } : []));
    knownShapes.set(nodes, shapes);
  }
  return shapes;
}

const suitableFor = (job: Pick<Resources, 'gpus' | 'cpus' | 'gpuModel'>, { pool, gpuModels }: Account): Shape[] =>
  shapesOf(pool.nodes).filter((shape) => suits(shape, job, modelsFor(job.gpuModel, gpuModels)));

function limitOf({ perJob, perUser }: Account, resource: keyof Amounts): number {
  const perUserAmounts: Partial<Amounts> = perUser;
  return Math.min(perJob[resource] ?? Infinity, perUserAmounts[resource] ?? Infinity);
}

/** The GPU models that an account's jobs can ask for. */
export function gpuModelsOf(account: Account): string[] {
  if (limitOf(account, 'gpus') === 0) return [];
  const shapes = suitableFor({ gpus: 1, cpus: 1, gpuModel: null }, account);
  return distinct(shapes.flatMap(({ gpuModel }) => gpuModel ?? []));
}

/** Fills in what a job left out. What Bursar picks itself never breaks a limit, whatever a course has overridden. */
export function fillResources(asked: AskedResources, account: Account): Resources {
  const { defaults, perJob, pool } = account;
  // `perJob.nodes` is a ceiling: a job that does not ask for several nodes cannot use them.
  const nodes = asked.nodes ?? Math.max(1, Math.min(defaults.nodes ?? 1, limitOf(account, 'nodes')));
  const pick = (resource: 'gpus' | 'cpus' | 'memoryBytes', otherwise: number): number =>
    Math.min(defaults[resource] ?? perJob[resource] ?? otherwise, Math.floor(limitOf(account, resource) / nodes));

  const gpus = asked.gpus ?? Math.max(pick('gpus', 0), asked.gpuModel ? 1 : 0);
  const cpus = asked.cpus ?? Math.max(1, pick('cpus', 1));
  const defaultModel = account.gpuModels?.includes(defaults.gpuModel ?? '') === false ? null : defaults.gpuModel;
  const gpuModel = gpus > 0 ? (asked.gpuModel ?? defaultModel ?? null) : null;

  const shares = suitableFor({ gpus, cpus, gpuModel }, account).map((node) =>
    Math.floor((node.memoryBytes * cpus) / capacityOf(node, pool.overcommit).cpus),
  );
  const memoryBytes = asked.memoryBytes ?? pick('memoryBytes', shares.length > 0 ? Math.min(...shares) : 0);
  const defaultTmp = Math.min(defaults.tmpBytes ?? Infinity, perJob.tmpBytes ?? Infinity);
  const tmpBytes = asked.tmpBytes ?? (Number.isFinite(defaultTmp) ? defaultTmp : null);
  return { gpus, gpuModel, cpus, memoryBytes, tmpBytes, nodes };
}

function checkAmounts(resources: Resources, account: Account): Refusal | undefined {
  const { name, gpuModels } = account;
  for (const resource of AMOUNTS) {
    const [requested, limit] = [totalOf(resources, resource), limitOf(account, resource)];
    if (requested <= limit) continue;
    const detail = `A job in ${name} may have ${showAmount(resource, limit)} at most, and this one asks for ${showAmount(resource, requested)}.`;
    return refuse('exceeds_limit', detail, { resource, requested, limit });
  }
  if (!resources.gpuModel || !gpuModels || gpuModels.includes(resources.gpuModel)) return undefined;
  const detail = `${name} may use only ${listed(gpuModels)}, and this job asks for ${resources.gpuModel}.`;
  return refuse('exceeds_limit', detail, { resource: 'gpuModel', requested: resources.gpuModel, allowed: gpuModels });
}

function describe({
  cpus,
  memoryBytes,
  gpus,
  gpuModel,
}: Pick<Resources, 'cpus' | 'memoryBytes' | 'gpus' | 'gpuModel'>): string {
  const memory = memoryBytes > 0 ? [showAmount('memoryBytes', memoryBytes)] : [];
  const cards = gpus > 0 ? [counted(gpus, gpuModel ? `${gpuModel} GPU` : 'GPU')] : [];
  return listed([showAmount('cpus', cpus), ...memory, ...cards]);
}

const MAX_SHAPES_NAMED = 4;

function checkFit(resources: Resources, account: Account): Refusal | undefined {
  const { name: pool, nodes } = account.pool;
  if (nodes.length === 0) {
    return refuse('pool_unavailable', `The pool ${pool} has no known nodes just now. Try again later.`, { pool });
  }
  const fitting = suitableFor(resources, account).filter(({ memoryBytes }) => resources.memoryBytes <= memoryBytes);
  const fittingNodes = sum(fitting, ({ count }) => count);
  if (fittingNodes >= resources.nodes) return undefined;
  const have = fittingNodes === 0 ? 'no node' : `only ${counted(fittingNodes, 'node')}`;
  const shapes = shapesOf(nodes).slice(0, MAX_SHAPES_NAMED).map(describe).join('; or ');
  const detail = `The pool ${pool} has ${have} that can give ${account.name} ${describe(resources)}. Its nodes have ${shapes}. Ask for less.`;
  return refuse('never_fits', detail, { pool, requested: resources, fittingNodes });
}

/** Refuses what an account does not allow, or what no node could ever give. */
export const checkResources = (resources: Resources, account: Account): Refusal | undefined =>
  checkAmounts(resources, account) ?? checkFit(resources, account);
