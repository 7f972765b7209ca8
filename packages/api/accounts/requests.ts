import Type, { type Static } from 'typebox';
import { CourseDefinition } from '#policy/course.ts';
import { Closed, Instant, Nullable } from '#policy/fields.ts';
import { dryRun, operations, Page, pageQuery, reason } from '../operation.ts';
import { MAY_ANSWER_202 } from './changes.ts';
import { CourseWritten } from './courses.ts';

const RequestState = Type.Enum(['pending', 'approved', 'declined', 'withdrawn']);

export const RequestSummary = Type.Object({
  id: Type.String(),
  tag: Type.String(),
  name: Type.String(),
  kind: Type.Enum(['new', 'change'], { description: 'A change is to a course in which the requester is a TA.' }),
  state: RequestState,
  requester: Type.String(),
  reason: Nullable(Type.String()),
  createdAt: Instant,
  decidedAt: Nullable(Instant),
  decidedBy: Nullable(Type.String()),
  decisionReason: Nullable(Type.String()),
});
export type RequestSummary = Static<typeof RequestSummary>;

export const RequestView = Type.Object({
  ...RequestSummary.properties,
  definition: Type.Unsafe<CourseDefinition>({ type: 'object', additionalProperties: true }),
});
export type RequestView = Static<typeof RequestView>;

export const requestOperations = operations({
  'POST /v1/requests': {
    summary: 'Ask for a course, or for a change to one',
    description: 'The requester becomes a TA, unless the definition lists them. `reason` is shown to the admin.',
    allow: ['user'],
    query: Closed({ dryRun, reason }),
    body: CourseDefinition,
    checksOwnBody: true,
    response: { 200: RequestView, 201: RequestView },
  },
  'GET /v1/requests': {
    summary: 'List requests',
    description: 'The newest first. A user sees their own.',
    allow: ['user'],
    query: Closed({ ...pageQuery, state: Type.Optional(RequestState) }),
    response: { 200: Page(RequestSummary) },
  },
  'GET /v1/requests/{id}': { summary: 'Read a request', allow: ['user'], response: { 200: RequestView } },
  'DELETE /v1/requests/{id}': {
    summary: 'Withdraw a request',
    allow: ['user'],
    query: Closed({ reason }),
    response: { 200: RequestView },
  },
  'POST /v1/requests/{id}/approve': {
    summary: 'Approve a request',
    description: `A dry run shows what it would change. Give a definition to approve it amended. ${MAY_ANSWER_202}`,
    allow: [],
    query: Closed({ dryRun, reason }),
    body: Closed({ definition: Type.Optional(CourseDefinition) }),
    response: { 200: CourseWritten, 202: CourseWritten },
  },
  'POST /v1/requests/{id}/decline': {
    summary: 'Decline a request',
    description: 'The requester is told the `reason`.',
    allow: [],
    query: Closed({ reason }),
    response: { 200: RequestView },
  },
});
