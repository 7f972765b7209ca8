import Type, { type Static } from 'typebox';
import { Closed, Instant, Login, Matching, Named, Nullable, PositiveDuration, Text } from '#policy/fields.ts';
import { amountFields, GpuModel } from '#policy/resources.ts';
import { dryRun, operations, Page, pageQuery, reason } from '../operation.ts';

export const MAX_SCRIPT_BYTES = 1_000_000;

export const JOB_STATES = [
  'waiting',
  'running',
  'completed',
  'failed',
  'cancelled',
  'timeout',
  'out_of_memory',
] as const;
export type JobState = (typeof JOB_STATES)[number];

/** `lost` is a run that ended with its node, which is free. */
export const RUN_OUTCOMES = [
  'completed',
  'failed',
  'cancelled',
  'timeout',
  'out_of_memory',
  'preempted',
  'lost',
] as const;
export type RunOutcome = (typeof RUN_OUTCOMES)[number];

export const Submission = Closed({
  user: Type.Optional(Login),
  account: Text(100),
  command: Type.Optional(Type.Array(Type.String({ maxLength: 100_000 }), { minItems: 1, maxItems: 4096 })),
  script: Type.Optional(Text(MAX_SCRIPT_BYTES)),
  timeLimit: Type.Optional(PositiveDuration),
  resources: Type.Optional(Closed({ ...amountFields, gpuModel: Type.Optional(GpuModel) })),
  env: Type.Optional(
    Named(
      Type.String({ maxLength: 100_000 }),
      Matching('[A-Za-z_][A-Za-z0-9_]{0,254}', 'a variable name such as MY_KEY'),
    ),
  ),
  workdir: Type.Optional(Text(4096)),
  name: Type.Optional(Text(200)),
  port: Type.Optional(Type.Boolean({ description: 'Give the job a free BURSAR_PORT, reported as `endpoint`.' })),
});
export type Submission = Static<typeof Submission>;

export const RunView = Type.Object({
  node: Type.String(),
  startedAt: Instant,
  endedAt: Nullable(Instant),
  outcome: Nullable(Type.Enum(RUN_OUTCOMES)),
  chargedSeconds: Nullable(Type.Integer()),
  cpuSeconds: Nullable(Type.Number()),
  peakMemoryBytes: Nullable(Type.Integer()),
});

export const JobView = Type.Object({
  id: Type.String(),
  name: Nullable(Type.String()),
  user: Type.String(),
  account: Type.String(),
  pool: Type.String(),
  priority: Type.Enum(['interactive', 'batch']),
  state: Type.Enum(JOB_STATES),
  reason: Nullable(Type.String({ description: 'Why it waits, or why it ended.' })),
  exitCode: Nullable(Type.Integer()),
  timeLimitSeconds: Type.Integer(),
  heldSeconds: Type.Integer(),
  resources: Type.Object({
    gpus: Type.Integer(),
    gpuModel: Nullable(Type.String()),
    cpus: Type.Integer(),
    memoryBytes: Type.Integer(),
    tmpBytes: Nullable(Type.Integer()),
    nodes: Type.Integer(),
  }),
  submittedAt: Instant,
  endedAt: Nullable(Instant),
  queuePosition: Nullable(Type.Integer({ description: "A waiting job's place in its pool's queue, from 1." })),
  expectedStartAt: Nullable(Instant),
  endpoint: Nullable(Type.Object({ host: Type.String(), port: Type.Integer() })),
  runs: Type.Array(RunView),
});
export type JobView = Static<typeof JobView>;

export const jobOperations = operations({
  'POST /v1/jobs': {
    summary: 'Submit a job',
    description: 'Accepting a job holds its whole time limit from the budget. A user may leave `user` out.',
    allow: ['spawner', 'user'],
    query: Closed({ dryRun }),
    body: Submission,
    response: { 200: JobView, 201: JobView },
  },
  'GET /v1/jobs': {
    summary: 'List jobs, newest first',
    allow: ['spawner', 'user'],
    query: Closed({
      user: Type.Optional(Login),
      account: Type.Optional(Text(100)),
      state: Type.Optional(Type.Array(Type.Enum(JOB_STATES))),
      ...pageQuery,
    }),
    response: { 200: Page(JobView) },
  },
  'GET /v1/jobs/{id}': { summary: 'Read a job', allow: ['spawner', 'user'], response: { 200: JobView } },
  'DELETE /v1/jobs/{id}': {
    summary: 'Cancel a job',
    description: 'A running job gets SIGTERM and its grace period, and stays `running` until it has ended.',
    allow: ['spawner', 'user'],
    query: Closed({ reason }),
    response: { 200: JobView },
  },
  'GET /v1/jobs/{id}/output': {
    summary: "Read a job's output",
    allow: ['user'],
    query: Closed({
      offset: Type.Optional(Type.Integer({ minimum: 0, maximum: 1e15, description: 'Bytes to skip.' })),
    }),
    produces: 'text/plain',
    response: { 200: Type.String() },
  },
});
