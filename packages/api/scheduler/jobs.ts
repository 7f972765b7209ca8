import Type, { type Static } from 'typebox';
import { Closed, Instant, Login, Matching, Named, Nullable, PositiveDuration, Text } from '#policy/fields.ts';
import { amountFields, GpuModel } from '#policy/resources.ts';
import { dryRun, idempotencyHeader, operations, Page, pageQuery, reason } from '../operation.ts';

export const MAX_SCRIPT_BYTES = 1_000_000;
export const MAX_ARRAY_TASKS = 10_000;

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

export const JobId = Matching(String.raw`\d{1,15}(?:_\d{1,9})?`, 'a job id such as 42, or 42_7 for a task of an array');
const AskedResources = Closed({ ...amountFields, gpuModel: Type.Optional(GpuModel) });
const Priority = Type.Enum(['interactive', 'batch']);
const TASK_RANGE = String.raw`\d{1,9}(?:-\d{1,9}(?::\d{1,9})?)?`;

export const Submission = Closed({
  user: Type.Optional(Login),
  account: Text(100),
  command: Type.Optional(Type.Array(Type.String({ maxLength: 100_000 }), { minItems: 1, maxItems: 4096 })),
  script: Type.Optional(Type.String({ minLength: 1, description: 'Up to 1 MB. Give this or `command`.' })),
  timeLimit: Type.Optional(PositiveDuration),
  resources: Type.Optional(AskedResources),
  env: Type.Optional(
    Named(
      Type.String({ maxLength: 100_000 }),
      Matching('[A-Za-z_][A-Za-z0-9_]{0,254}', 'a variable name such as MY_KEY'),
    ),
  ),
  workdir: Type.Optional(Text(4096)),
  name: Type.Optional(Text(200)),
  port: Type.Optional(Type.Boolean({ description: 'Give the job a free BURSAR_PORT, reported as `endpoint`.' })),
  array: Type.Optional(
    Matching(`(?=.{1,100000}$)${TASK_RANGE}(?:,${TASK_RANGE})*`, 'task numbers such as 1-5, 1,3,8 or 0-100:10'),
  ),
  displace: Type.Optional(
    Type.Boolean({ description: "Requeue your own or your team's batch job if it is in this interactive job's way." }),
  ),
  dropIfUnpolled: Type.Optional(PositiveDuration),
});
export type Submission = Static<typeof Submission>;

export const JobChange = Closed({
  name: Type.Optional(Text(200)),
  timeLimit: Type.Optional(PositiveDuration),
  resources: Type.Optional(AskedResources),
});
export type JobChange = Static<typeof JobChange>;

export const Efficiency = Type.Object(
  {
    elapsedSeconds: Type.Integer(),
    averageCpus: Nullable(Type.Number()),
    peakMemoryBytes: Nullable(Type.Integer()),
    timeShare: Type.Number(),
    cpuShare: Nullable(Type.Number()),
    memoryShare: Nullable(Type.Number()),
    advice: Nullable(Type.String({ description: 'Set when the job reserved far more than it used.' })),
  },
  { description: 'What the finished runs used. A share is used over requested, so 1 is all of it.' },
);
export type Efficiency = Static<typeof Efficiency>;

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
  engineId: Nullable(Type.String({ description: "Slurm's id for the job." })),
  name: Nullable(Type.String()),
  user: Type.String(),
  account: Type.String(),
  pool: Type.String(),
  priority: Priority,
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
  usage: Nullable(Efficiency),
  array: Type.Optional(
    Type.Object(
      { tasks: Type.Integer(), states: Type.Record(Type.String(), Type.Integer()) },
      {
        description:
          "Set when the id names a whole array: its tasks' count by state. `GET /v1/jobs?array=ID` lists them.",
      },
    ),
  ),
  command: Type.Optional(Nullable(Type.Array(Type.String(), { description: 'When its owner reads one job.' }))),
  script: Type.Optional(Nullable(Type.String())),
  workdir: Type.Optional(Nullable(Type.String())),
});
export type JobView = Static<typeof JobView>;

const jobFilters = {
  user: Type.Optional(Login),
  account: Type.Optional(Text(100)),
  course: Type.Optional(Text(100)),
  pool: Type.Optional(Text(100)),
  priority: Type.Optional(Priority),
  name: Type.Optional(Text(200)),
  id: Type.Optional(JobId),
  array: Type.Optional(Matching(String.raw`\d{1,15}`, "an array's id, such as 42")),
};
export type JobFilters = Static<Type.TObject<typeof jobFilters>>;

export const jobOperations = operations({
  'POST /v1/jobs': {
    summary: 'Submit a job',
    description: 'Accepting a job holds its whole time limit from the budget. A user may leave `user` out.',
    allow: ['spawner', 'user'],
    bundled: true,
    query: Closed({ dryRun }),
    headers: idempotencyHeader,
    body: Submission,
    response: { 200: JobView, 201: JobView },
  },
  'GET /v1/jobs': {
    summary: 'List jobs, newest first',
    allow: ['spawner', 'user'],
    query: Closed({
      ...jobFilters,
      state: Type.Optional(Type.Array(Type.Enum(JOB_STATES))),
      ...pageQuery,
    }),
    response: { 200: Page(JobView) },
  },
  'GET /v1/jobs/{id}': { summary: 'Read a job', allow: ['spawner', 'user'], response: { 200: JobView } },
  'PATCH /v1/jobs/{id}': {
    summary: 'Change a job',
    description:
      "A waiting job is admitted again with its new time limit or resources, and keeps its place. A running job can only be renamed. An array's id changes its waiting tasks.",
    allow: ['user'],
    query: Closed({ reason }),
    body: JobChange,
    response: { 200: JobView },
  },
  'GET /v1/jobs/changes': {
    summary: 'Follow changes to jobs',
    description:
      'Server-sent events named `job`, whose data is the job as it is now. Send `Last-Event-ID`, or `after`, to get what changed since that event.',
    allow: ['spawner', 'user'],
    query: Closed({ ...jobFilters, after: Type.Optional(Type.Integer({ minimum: 0, maximum: 1e15 })) }),
    headers: Type.Object({ 'last-event-id': Type.Optional(Matching(String.raw`\d{1,15}`, "an event's id")) }),
    produces: 'text/event-stream',
    response: { 200: Type.String() },
  },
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
      tail: Type.Optional(
        Type.Integer({ minimum: 0, maximum: 1e15, description: 'Only this many bytes from the end.' }),
      ),
    }),
    produces: 'text/plain',
    response: { 200: Type.String() },
  },
});
