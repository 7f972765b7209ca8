import Type, { type Static } from 'typebox';
import { Closed, Instant, Nullable, Size } from '#policy/fields.ts';
import { AREAS } from '#policy/layout.ts';
import { NoContent, operations, Page, pageQuery, reason } from '../operation.ts';

export const AreaName = Type.Enum([...AREAS]);

export const DirectoryView = Type.Object({
  id: Type.String(),
  area: AreaName,
  path: Type.String(),
  user: Nullable(Type.String()),
  course: Nullable(Type.String()),
  team: Nullable(Type.String()),
  state: Type.Enum(['pending', 'live', 'set_aside']),
  custody: Type.Enum(['none', 'quota', 'full'], {
    description: 'What Bursar may do to it: nothing, set its quota, or also sweep and delete it.',
  }),
  quotaBytes: Nullable(Type.Integer()),
  usedBytes: Nullable(Type.Integer({ description: 'Null for a directory that Bursar leaves alone.' })),
  measuredAt: Nullable(Instant),
  enforced: Type.Boolean({ description: 'Whether the filesystem itself stops a write past the quota.' }),
  exceptionUntil: Nullable(Instant),
  endsAt: Nullable(Instant),
  deleteAfter: Nullable(Instant),
  hold: Nullable(Type.String({ description: 'Why an admin keeps it from being swept or deleted.' })),
  problem: Nullable(Type.String()),
});
export type DirectoryView = Static<typeof DirectoryView>;

export const usageOperations = operations({
  'GET /v1/users/{login}/storage': {
    summary: "List a person's directories",
    description: 'Answers at once from the latest measurement, and starts a new one if that is stale.',
    allow: ['spawner', 'self'],
    query: Closed(pageQuery),
    response: { 200: Page(DirectoryView) },
  },
  'GET /v1/courses/{tag}/storage': {
    summary: "List a course's folder and workspaces",
    allow: ['provisioner', 'ta'],
    query: Closed(pageQuery),
    response: {
      200: Type.Object({
        ...Page(DirectoryView).properties,
        usedBytes: Type.Integer({ description: 'In the folder and all workspaces.' }),
        workspaceTotalBytes: Nullable(Type.Integer()),
        workspaceHandedOutBytes: Type.Integer(),
      }),
    },
  },
  'PUT /v1/users/{login}/storage/{area}/exception': {
    summary: "Change one person's home or scratch quota until a date",
    allow: [],
    query: Closed({ reason }),
    body: Closed({
      quota: Size,
      until: Type.String({
        format: 'ending',
        'x-expected': 'a date such as 2027-09-19, or an instant with its offset',
      }),
    }),
    response: { 200: DirectoryView },
  },
  'DELETE /v1/users/{login}/storage/{area}/exception': {
    summary: 'End a quota exception',
    allow: [],
    query: Closed({ reason }),
    response: { 204: NoContent },
  },
});
