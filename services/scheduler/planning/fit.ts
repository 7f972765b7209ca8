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

export const NOTHING: Demand = { cpus: 0, memoryBytes: 0, gpus: 0 };

export const plus = (a: Demand, b: Demand): Demand => ({
  cpus: a.cpus + b.cpus,
  memoryBytes: a.memoryBytes + b.memoryBytes,
  gpus: a.gpus + b.gpus,
});

export const less = (a: Demand, b: Demand): Demand => ({
  cpus: a.cpus - b.cpus,
  memoryBytes: a.memoryBytes - b.memoryBytes,
  gpus: a.gpus - b.gpus,
});

export const times = ({ cpus, memoryBytes, gpus }: Demand, factor: number): Demand => ({
  cpus: cpus * factor,
  memoryBytes: memoryBytes * factor,
  gpus: gpus * factor,
});

export const atLeastNothing = ({ cpus, memoryBytes, gpus }: Demand): Demand => ({
  cpus: Math.max(0, cpus),
  memoryBytes: Math.max(0, memoryBytes),
  gpus: Math.max(0, gpus),
});

export const totalOf = (demands: readonly Demand[]): Demand => demands.reduce(plus, NOTHING);

export function timesItFits(demand: Demand, room: Demand): number {
  const by = (key: keyof Demand): number => (demand[key] === 0 ? Infinity : Math.floor(room[key] / demand[key]));
  return Math.max(0, Math.min(by('cpus'), by('memoryBytes'), by('gpus')));
}
