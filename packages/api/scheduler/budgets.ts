import Type, { type Static } from 'typebox';
import { Closed, Instant, Nullable } from '#policy/fields.ts';
import { operations, Page, pageQuery } from '../operation.ts';

export const BudgetView = Type.Object({
  account: Type.String(),
  course: Type.String(),
  courseName: Type.String(),
  jobType: Type.String(),
  pool: Type.String(),
  priority: Type.Enum(['interactive', 'batch']),
  team: Nullable(Type.String()),
  ownBudget: Type.Boolean({
    description: "The job type has a budget of its own, and does not draw on the course's shared one.",
  }),
  grantedSeconds: Nullable(Type.Integer()),
  usedSeconds: Type.Integer(),
  heldSeconds: Type.Integer(),
  remainingSeconds: Nullable(Type.Integer({ description: 'Granted less used and held. Null is unlimited.' })),
  maxRuntimeSeconds: Type.Integer(),
  mustState: Type.Array(Type.String(), { description: 'What every job has to state.' }),
  gpuModels: Type.Array(Type.String(), { description: 'The models that a job may ask for.' }),
  accessEndsAt: Nullable(Instant),
  canStart: Type.Boolean(),
  refusal: Type.Optional(
    Type.Object(
      {
        code: Type.String(),
        detail: Type.String(),
        canDisplace: Type.Optional(Type.Boolean({ description: 'A submit with `displace: true` would be accepted.' })),
      },
      { additionalProperties: true },
    ),
  ),
});
export type BudgetView = Static<typeof BudgetView>;

export const budgetOperations = operations({
  'GET /v1/users/{login}/budgets': {
    summary: "Check a person's budgets",
    description: 'One item per account, each saying whether a job would be accepted now, and if not, why.',
    allow: ['spawner', 'self'],
    bundled: true,
    query: Closed(pageQuery),
    response: { 200: Page(BudgetView) },
  },
  'GET /v1/courses/{tag}/members/{login}/budgets': {
    summary: 'Say why a member can or cannot start',
    description: "The member's own budget check, for this course alone.",
    allow: ['ta'],
    query: Closed(pageQuery),
    response: { 200: Page(BudgetView) },
  },
});
