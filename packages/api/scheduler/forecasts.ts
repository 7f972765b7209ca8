import Type, { type Static } from 'typebox';
import { CourseDefinition } from '#policy/course.ts';
import { Closed, Duration, Nullable } from '#policy/fields.ts';
import { operations } from '../operation.ts';

export const ScenarioView = Type.Object({
  sessions: Type.Integer({
    description: "The course's simulated notebooks, or its batch jobs if it has no notebooks.",
  }),
  startAtOnceShare: Type.Number({ description: 'From 0 to 1. Waiting only for a preempted job to stop counts.' }),
  medianWaitSeconds: Type.Integer(),
  p95WaitSeconds: Type.Integer(),
  preemptedBatchSeconds: Type.Integer({ description: "How long the preempted runs had run, in all courses' jobs." }),
});
export type ScenarioView = Static<typeof ScenarioView>;

export const ForecastView = Type.Object({
  students: Type.Integer(),
  teamSize: Type.Integer({ description: '1 for a course without teams.' }),
  ordinary: ScenarioView,
  deadline: ScenarioView,
  targetWaitSeconds: Type.Integer(),
  smallestTeamSize: Nullable(
    Type.Integer({ description: "Keeps the deadline night's 95th percentile within the target. Null if none does." }),
  ),
  hours: Type.Array(
    Type.Object({
      pool: Type.String(),
      promisedSeconds: Nullable(Type.Integer({ description: "This course's budgets and reserve. Null is unlimited." })),
      promisedToOthersSeconds: Type.Integer({ description: 'What running courses with a budget may still spend.' }),
      existingSeconds: Type.Integer({ description: 'What the pool can give until the course ends.' }),
    }),
  ),
  storage: Type.Object({
    promisedBytes: Type.Integer({ description: "The quotas of this course's people, workspaces and folder." }),
    promisedToOthersBytes: Type.Integer(),
    existingBytes: Nullable(Type.Integer({ description: "The volumes' size. Null while it cannot be found out." })),
  }),
  seed: Type.Integer(),
  assumptions: Type.Array(Type.String()),
});
export type ForecastView = Static<typeof ForecastView>;

export const forecastOperations = operations({
  'POST /v1/forecasts': {
    summary: "Forecast a course's waits",
    description:
      "Simulates the definition's `expected` load beside the running courses. It changes nothing, and the same seed gives the same answer.",
    allow: ['provisioner', 'user'],
    query: Closed({
      seed: Type.Optional(Type.Integer({ minimum: 0, maximum: 2 ** 31 - 1, description: '1 unless given.' })),
      targetWait: Type.Optional(Type.String({ ...Duration, description: '5m unless given.' })),
    }),
    body: CourseDefinition,
    response: { 200: ForecastView },
  },
});
