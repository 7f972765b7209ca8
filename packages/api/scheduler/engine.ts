import Type, { type Static } from 'typebox';
import { Instant, Nullable } from '#policy/fields.ts';
import { Finding } from '../finding.ts';
import { operations } from '../operation.ts';

export const MAX_DIFFERENCES_LISTED = 1000;

/** One way in which a cluster is not as the policy wants it. */
export const Difference = Type.Object({
  action: Type.Enum(['add', 'change', 'remove', 'conflict'], {
    description: "What a sync would do. A `conflict` is a name taken by something that is not Bursar's.",
  }),
  kind: Type.Enum(['qos', 'account', 'member', 'budget', 'reservation', 'node']),
  name: Type.String(),
  detail: Type.String(),
});
export type Difference = Static<typeof Difference>;

export const EngineView = Type.Object({
  engine: Type.Enum(['local', 'slurm'], { description: 'The engine in charge now.' }),
  changingTo: Nullable(
    Type.Enum(['local', 'slurm'], {
      description: "Takes over once this engine's jobs have ended, and Bursar's accounts in Slurm are gone.",
    }),
  ),
  observeOnly: Type.Boolean(),
  inSync: Type.Boolean({ description: 'Always true on the local engine, which reads the policy itself.' }),
  lastSyncAt: Nullable(Instant),
  lastSyncAgeSeconds: Nullable(Type.Integer()),
  error: Nullable(Type.String({ description: 'Why the cluster could not be read or changed.' })),
  differenceCount: Type.Integer(),
  differences: Type.Array(Difference, { description: `The first ${MAX_DIFFERENCES_LISTED}.` }),
  findings: Type.Array(Finding),
});
export type EngineView = Static<typeof EngineView>;

export const engineOperations = operations({
  'GET /v1/engine': {
    summary: 'Say what the engine enforces, and whether it matches the policy',
    allow: ['monitor'],
    response: { 200: EngineView },
  },
  'GET /internal/foreign-accounts': {
    summary: "List the Slurm accounts that are not a course's",
    allow: 'services',
    response: { 200: Type.Object({ names: Type.Array(Type.String()) }) },
  },
});
