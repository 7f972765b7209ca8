import Type from 'typebox';
import { Instant } from '#policy/fields.ts';
import { operations } from '../operation.ts';

export const internalOperations = operations({
  'GET /internal/unfinished-work': {
    summary: 'List who has running or waiting jobs, and since when',
    allow: 'services',
    response: {
      200: Type.Object({ items: Type.Array(Type.Object({ personId: Type.Integer(), earliestSubmittedAt: Instant })) }),
    },
  },
  'GET /internal/courses/{id}/runners': {
    summary: 'List who has run anything in a course',
    allow: 'services',
    response: { 200: Type.Object({ personIds: Type.Array(Type.Integer()) }) },
  },
});
