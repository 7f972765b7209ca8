import type { Resources } from '#policy/resources.ts';
import type { Node } from '#policy/site/pools.ts';

/** What a job takes from its node, or what a node has to give. */
export type Demand = Pick<Resources, 'cpus' | 'memoryBytes' | 'gpus'>;

/** A shared GPU is seen by every job and reserved by none, so it never runs short. */
export const capacityOf = (node: Node, overcommit: number): Demand => ({
  cpus: Math.floor(node.cpus * overcommit),
  memoryBytes: node.memoryBytes,
  gpus: node.sharedGpu ? Infinity : node.gpus,
});

export const fitsIn = (demand: Demand, room: Demand): boolean =>
  demand.cpus <= room.cpus && demand.memoryBytes <= room.memoryBytes && demand.gpus <= room.gpus;

/** Whether a node has the GPUs and the real cores that a job asks for, busy or not. Null `gpuModels` is any. */
export function suits(
  node: Node,
  { gpus, cpus }: Pick<Demand, 'gpus' | 'cpus'>,
  gpuModels: readonly string[] | null,
): boolean {
  if (cpus > node.cpus || gpus > node.gpus) return false;
  return gpus === 0 || gpuModels === null || gpuModels.includes(node.gpuModel ?? '');
}

/** The models that a job may run on: the one it asked for, or else those its account allows. */
export const modelsFor = (gpuModel: string | null, allowed: string[] | null): string[] | null =>
  gpuModel ? [gpuModel] : allowed;
