import Type from 'typebox';
import { Closed } from '#policy/fields.ts';
import { operations, Page, pageQuery } from '../operation.ts';

export const DirectoryView = Type.Object({
  area: Type.Enum(['home', 'scratch', 'course', 'workspace']),
  path: Type.String(),
});

export const usageOperations = operations({
  'GET /v1/users/{login}/storage': {
    summary: "List a person's directories",
    allow: ['spawner', 'self'],
    query: Closed(pageQuery),
    response: { 200: Page(DirectoryView) },
  },
});
