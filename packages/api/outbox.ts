import Type from 'typebox';
import { Instant, Nullable } from '#policy/fields.ts';
import { NoContent, operations } from './operation.ts';

export const UndeliveredEvent = Type.Object({
  id: Type.String(),
  source: Type.String(),
  destination: Type.String(),
  topic: Type.String(),
  subject: Nullable(Type.String()),
  requestId: Type.String(),
  createdAt: Instant,
  failedAt: Nullable(Instant),
  error: Nullable(Type.String()),
});

/** Each service behind the gateway has these, for its own outbox. */
export const outboxOperations = operations({
  'GET /internal/events': {
    summary: 'List undelivered events, failed ones first',
    allow: 'services',
    response: { 200: Type.Array(UndeliveredEvent) },
  },
  'POST /internal/events/{id}/retry': {
    summary: 'Offer an event again',
    allow: 'services',
    response: { 204: NoContent },
  },
});
export type OutboxApi = typeof outboxOperations;
