import Type, { type Static } from 'typebox';
import { Closed, Name, Nullable } from '#policy/fields.ts';
import { operations, Page, pageQuery, reason } from '../operation.ts';

/** `draining` still runs jobs and takes no more; `drained` has none left. */
export const NODE_STATES = ['idle', 'busy', 'draining', 'drained', 'maintenance', 'failed'] as const;

const Amounts = (description: string): Type.TObject<Record<'cpus' | 'memoryBytes' | 'gpus', Type.TInteger>> =>
  Type.Object({ cpus: Type.Integer(), memoryBytes: Type.Integer(), gpus: Type.Integer() }, { description });

const capacityFields = {
  total: Amounts('What can be handed out: cores count after overcommit.'),
  used: Amounts('What running jobs hold.'),
  free: Amounts('What is neither in use, out of service nor reserved at this moment.'),
  runningJobs: Type.Integer(),
};

export const NodeView = Type.Object({
  name: Type.String(),
  pool: Type.String(),
  state: Type.Enum(NODE_STATES),
  reason: Nullable(Type.String({ description: 'Why it is out of service.' })),
  gpuModel: Nullable(Type.String()),
  sharedGpu: Type.Boolean(),
  ...capacityFields,
});
export type NodeView = Static<typeof NodeView>;

export const PoolView = Type.Object({
  name: Type.String(),
  order: Type.Enum(['fair', 'arrival']),
  overcommit: Type.Number(),
  nodes: Type.Integer(),
  nodesInService: Type.Integer(),
  ...capacityFields,
  preemptible: Amounts('What batch jobs hold on nodes in service, and a notebook could take.'),
  waitingJobs: Type.Integer(),
  gpuModels: Type.Array(Type.Object({ model: Nullable(Type.String()), total: Type.Integer(), free: Type.Integer() })),
});
export type PoolView = Static<typeof PoolView>;

const nodeChange = { allow: [], query: Closed({ reason }), response: { 200: NodeView } } as const;

export const nodeOperations = operations({
  'GET /v1/pools': {
    summary: 'List the pools, with their capacity and what is free now',
    allow: ['provisioner', 'spawner', 'monitor', 'user'],
    query: Closed(pageQuery),
    response: { 200: Page(PoolView) },
  },
  'GET /v1/nodes': {
    summary: 'List the nodes',
    allow: ['monitor', 'user'],
    query: Closed({ pool: Type.Optional(Name), ...pageQuery }),
    response: { 200: Page(NodeView) },
  },
  'POST /v1/nodes/{name}/drain': {
    summary: 'Drain a node',
    description: 'Nothing more starts on it. Its running jobs go on.',
    ...nodeChange,
  },
  'POST /v1/nodes/{name}/fail': {
    summary: 'Declare that a node has failed',
    description: 'Its runs are lost: they cost nothing, and batch jobs return to the queue.',
    ...nodeChange,
  },
  'POST /v1/nodes/{name}/resume': { summary: 'Put a drained or failed node back in service', ...nodeChange },
});
