import Type, { type Static } from 'typebox';
import { Closed, Instant, Login, Matching, Nullable, PositiveDuration, Text } from '#policy/fields.ts';
import { dryRun, idempotencyHeader, operations, Page, pageQuery } from '../operation.ts';
import { JobId } from './jobs.ts';

export const HolderKind = Type.Enum(['team', 'student', 'ta']);
const Reason = Matching(String.raw`(?=\s*\S)[\s\S]{1,1000}`, 'a reason of up to 1000 characters');

export const TopUp = Closed(
  {
    user: Type.Optional(Login),
    team: Type.Optional(Text(100)),
    all: Type.Optional(Type.Boolean({ description: 'Every team, or every student in a course without teams.' })),
    account: Type.Optional(Text(100)),
    amount: PositiveDuration,
    reason: Reason,
  },
  "Give one of `user` (the team's budget, if they are in one), `team` and `all`. `account` picks a job type's own budget.",
);
export type TopUp = Static<typeof TopUp>;

export const TopUpResult = Type.Object({
  holders: Type.Integer(),
  secondsEach: Type.Integer(),
  totalSeconds: Type.Integer(),
  reserveRemainingSeconds: Type.Integer(),
});
export type TopUpResult = Static<typeof TopUpResult>;

export const Refund = Closed(
  {
    job: Type.Optional(JobId),
    node: Type.Optional(Text(255)),
    from: Type.Optional(Instant),
    to: Type.Optional(Instant),
    reason: Reason,
  },
  'Give `job`, or else `node`, `from` and `to`.',
);
export type Refund = Static<typeof Refund>;

export const RefundResult = Type.Object({
  runs: Type.Integer(),
  refundedSeconds: Type.Integer(),
  stillRunning: Type.Array(Type.String(), { description: 'Jobs not charged yet. Refund again when they have ended.' }),
});
export type RefundResult = Static<typeof RefundResult>;

export const ENTRY_KINDS = ['charge', 'refund', 'top_up', 'carried'] as const;
export type EntryKind = (typeof ENTRY_KINDS)[number];

export const StatementEntry = Type.Object({
  id: Type.Integer(),
  at: Instant,
  course: Type.String(),
  holder: Type.String({ description: "A team's name, or a login." }),
  holderKind: HolderKind,
  jobType: Nullable(Type.String()),
  kind: Type.Enum(ENTRY_KINDS, { description: '`carried` is earlier spending, brought from another budget.' }),
  seconds: Type.Integer({ description: 'The effect on what remains, so a charge is negative.' }),
  jobId: Nullable(Type.String()),
  jobName: Nullable(Type.String()),
  user: Nullable(Type.String({ description: "The job's owner." })),
  actor: Nullable(Type.String()),
  reason: Nullable(Type.String()),
});
export type StatementEntry = Static<typeof StatementEntry>;

const period = { from: Type.Optional(Instant), to: Type.Optional(Instant) };
const ofCourse = { user: Type.Optional(Login), team: Type.Optional(Text(100)), ...period };
const ofUser = { course: Type.Optional(Text(100)), ...period };
const asCsv = { produces: 'text/csv', response: { 200: Type.String() } } as const;

export const ledgerOperations = operations({
  'POST /v1/courses/{tag}/top-ups': {
    summary: 'Give a holder, or all of them, more hours',
    description: "A TA's top-up comes out of the course's reserve. An admin's does not.",
    allow: ['ta'],
    query: Closed({ dryRun }),
    headers: idempotencyHeader,
    body: TopUp,
    response: { 200: TopUpResult, 201: TopUpResult },
  },
  'POST /v1/refunds': {
    summary: 'Refund a job, or a period on a node',
    description: 'Each charged second is refunded once at most.',
    allow: [],
    query: Closed({ dryRun }),
    headers: idempotencyHeader,
    body: Refund,
    response: { 200: RefundResult, 201: RefundResult },
  },
  'GET /v1/courses/{tag}/statement': {
    summary: "List a course's ledger entries, newest first",
    description: '`user` or `team` narrows it to one holder.',
    allow: ['ta'],
    query: Closed({ ...ofCourse, ...pageQuery }),
    response: { 200: Page(StatementEntry) },
  },
  'GET /v1/courses/{tag}/statement.csv': {
    summary: "Download a course's ledger entries",
    allow: ['ta'],
    query: Closed(ofCourse),
    ...asCsv,
  },
  'GET /v1/users/{login}/statement': {
    summary: 'List the ledger entries of the budgets that a person draws on, newest first',
    allow: ['self'],
    query: Closed({ ...ofUser, ...pageQuery }),
    response: { 200: Page(StatementEntry) },
  },
  'GET /v1/users/{login}/statement.csv': {
    summary: 'Download the ledger entries of the budgets that a person draws on',
    allow: ['self'],
    query: Closed(ofUser),
    ...asCsv,
  },
});
