import Type, { type Static } from 'typebox';
import { Closed, Count, given, ifGiven, Name, PositiveCount, Size } from '../fields.ts';
import { toBytes } from '../quantities.ts';
import { GpuModel } from '../resources.ts';

const NodeGroupDocument = Closed({
  name: Name,
  count: Type.Optional(
    Type.Integer({ minimum: 1, maximum: 10_000, description: 'Above 1, nodes are NAME01, NAME02…' }),
  ),
  cpus: PositiveCount,
  memory: Size,
  gpus: Type.Optional(Type.Integer({ minimum: 0, maximum: 1024 })),
  gpuModel: Type.Optional(GpuModel),
  sharedGpu: Type.Optional(Type.Boolean({ description: "Every job sees the node's GPUs and none reserves them." })),
  devices: Type.Optional(
    Type.Array(Count, { uniqueItems: true, description: "The host's GPUs that are Bursar's, by nvidia-smi index." }),
  ),
});

export const PerUserDocument = Closed({
  running: Type.Optional(Count),
  submitted: Type.Optional(Type.Integer({ ...Count, description: 'Running and waiting jobs together.' })),
  cpus: Type.Optional(Count),
  memory: Type.Optional(Size),
  gpus: Type.Optional(Count),
  nodes: Type.Optional(Count),
});

export const PoolDocument = Closed({
  nodes: Type.Optional(Type.Array(NodeGroupDocument, { maxItems: 1000 })),
  overcommit: Type.Optional(Type.Number({ minimum: 1, maximum: 1000, description: 'Cores handed out per real core.' })),
  order: Type.Optional(Type.Enum(['fair', 'arrival'])),
  perUser: Type.Optional(PerUserDocument),
});
export type PoolDocument = Static<typeof PoolDocument>;

export interface Node {
  name: string;
  /** Real cores; the pool's `overcommit` multiplies what is handed out. */
  cpus: number;
  memoryBytes: number;
  gpus: number;
  gpuModel: string | null;
  sharedGpu: boolean;
  devices: number[] | null;
}

/** A limit left out is no limit. */
export type PerUser = Partial<Record<'running' | 'submitted' | 'cpus' | 'memoryBytes' | 'gpus' | 'nodes', number>>;

export interface Pool {
  name: string;
  nodes: Node[];
  overcommit: number;
  order: 'fair' | 'arrival';
  perUser: PerUser;
}

export function readPerUser({ memory, ...counts }: Static<typeof PerUserDocument> = {}): PerUser {
  return given({ ...counts, memoryBytes: ifGiven(memory, toBytes) });
}

function readNodes(group: Static<typeof NodeGroupDocument>): Node[] {
  const { count = 1, sharedGpu = false } = group;
  return Array.from({ length: count }, (_, index) => ({
    name: count === 1 ? group.name : `${group.name}${String(index + 1).padStart(2, '0')}`,
    cpus: group.cpus,
    memoryBytes: toBytes(group.memory),
    gpus: group.gpus ?? group.devices?.length ?? (sharedGpu ? 1 : 0),
    gpuModel: group.gpuModel ?? null,
    sharedGpu,
    devices: group.devices ?? null,
  }));
}

export function readPool(name: string, pool: PoolDocument): Pool {
  return {
    name,
    nodes: (pool.nodes ?? []).flatMap(readNodes),
    overcommit: pool.overcommit ?? 1,
    order: pool.order ?? 'fair',
    perUser: readPerUser(pool.perUser),
  };
}
