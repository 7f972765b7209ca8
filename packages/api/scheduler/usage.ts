import Type, { type Static } from 'typebox';
import { CalendarDate, Closed, Instant, Nullable } from '#policy/fields.ts';
import { operations, Page, pageQuery } from '../operation.ts';
import { HolderKind } from './ledger.ts';

export const CourseUsage = Type.Object({
  course: Type.String(),
  usedSeconds: Type.Integer(),
  heldSeconds: Type.Integer(),
  reserveSeconds: Type.Integer(),
  reserveRemainingSeconds: Type.Integer(),
  students: Type.Integer(),
  neverStarted: Type.Integer({ description: 'Students who have not run anything.' }),
  runningJobs: Type.Integer(),
  waitingJobs: Type.Integer(),
  days: Type.Array(
    Type.Object({
      date: CalendarDate,
      usedSeconds: Type.Integer(),
      byJobType: Type.Record(Type.String(), Type.Integer()),
    }),
    {
      description: "Charges less refunds, by the site's day on which the run ended. Days without any are left out.",
    },
  ),
});
export type CourseUsage = Static<typeof CourseUsage>;

export const Balance = Type.Object({
  accounts: Type.Array(Type.String(), { description: 'The accounts that draw on this budget.' }),
  grantedSeconds: Nullable(Type.Integer()),
  usedSeconds: Type.Integer(),
  heldSeconds: Type.Integer(),
  remainingSeconds: Nullable(Type.Integer({ description: 'Null is unlimited.' })),
});
export type Balance = Static<typeof Balance>;

export const HolderUsage = Type.Object({
  holder: Type.String({ description: "A team's name, or a login." }),
  holderKind: HolderKind,
  members: Type.Array(Type.String()),
  budgets: Type.Array(Balance, { description: 'The shared budget first.' }),
  lastRunAt: Nullable(Instant),
});
export type HolderUsage = Static<typeof HolderUsage>;

export const MemberUsage = Type.Object({
  login: Type.String(),
  role: Type.Enum(['student', 'ta']),
  team: Nullable(Type.String()),
  usedSeconds: Type.Integer({ description: "What this person's own jobs were charged, less refunds." }),
  remainingSeconds: Nullable(Type.Integer({ description: 'In the first of `budgets`. Null is unlimited.' })),
  budgets: Type.Array(Balance),
  lastRunAt: Nullable(Instant),
  neverStarted: Type.Boolean(),
});
export type MemberUsage = Static<typeof MemberUsage>;

export const usageOperations = operations({
  'GET /v1/courses/{tag}/usage': {
    summary: "Sum up a course's usage and reserve",
    allow: ['ta'],
    response: { 200: CourseUsage },
  },
  'GET /v1/courses/{tag}/usage/holders': {
    summary: "List the balances of a course's teams, students and TAs",
    allow: ['ta'],
    query: Closed(pageQuery),
    response: { 200: Page(HolderUsage) },
  },
  'GET /v1/courses/{tag}/usage/members': {
    summary: 'List what each member has used',
    allow: ['ta'],
    query: Closed({ neverStarted: Type.Optional(Type.Boolean()), ...pageQuery }),
    response: { 200: Page(MemberUsage) },
  },
});
