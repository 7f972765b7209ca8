import Type, { type Static } from 'typebox';
import { CourseDefinition } from '#policy/course.ts';
import { Closed, Instant, Nullable } from '#policy/fields.ts';
import { dryRun, operations, Page, pageQuery, reason } from '../operation.ts';
import { MAY_ANSWER_202, PeopleWritten, pruneQuery, SettingChange } from './changes.ts';

export const CourseState = Type.Enum(['active', 'suspended', 'ended']);

export const CourseView = Type.Object({
  tag: Type.String(),
  name: Type.String(),
  kind: Type.Enum(['course', 'project']),
  state: CourseState,
  term: Nullable(Type.String()),
  endsAt: Nullable(Instant),
  accounts: Type.Array(Type.String()),
  hasTeams: Type.Boolean(),
  studentCount: Type.Integer(),
  taCount: Type.Integer(),
  groups: Type.Object({ members: Type.String(), tas: Type.String() }, { description: 'Unix group names.' }),
  directory: Nullable(
    Type.Object({
      group: Type.String(),
      problem: Nullable(Type.String({ description: 'Why the last check did not go through.' })),
    }),
  ),
});
export type CourseView = Static<typeof CourseView>;

export const CourseWritten = Type.Object({
  ...CourseView.properties,
  ...PeopleWritten.properties,
  changes: Type.Array(SettingChange),
});
export type CourseWritten = Static<typeof CourseWritten>;

export const courseOperations = operations({
  'GET /v1/courses': {
    summary: 'List courses',
    description: 'By tag. A user sees those in which they are a TA. A reused tag shows its newest course.',
    allow: ['provisioner', 'user'],
    query: Closed({ ...pageQuery, state: Type.Optional(Type.Array(CourseState)) }),
    response: { 200: Page(CourseView) },
  },
  'POST /v1/courses': {
    summary: 'Create a course',
    description: `The same definition again gives 200, as does a dry run. ${MAY_ANSWER_202}`,
    allow: ['provisioner'],
    query: Closed({ dryRun, reason }),
    body: CourseDefinition,
    checksOwnBody: true,
    response: { 200: CourseWritten, 201: CourseWritten, 202: CourseWritten },
  },
  'GET /v1/courses/{tag}': { summary: 'Read a course', allow: ['provisioner', 'ta'], response: { 200: CourseView } },
  'GET /v1/courses/{tag}/definition': {
    summary: 'Export a course',
    description: 'The definition with its people and teams as they are now. Sending it back changes nothing.',
    allow: ['provisioner', 'ta'],
    response: { 200: Type.Unsafe<CourseDefinition>({ ...CourseDefinition, additionalProperties: true }) },
  },
  'PUT /v1/courses/{tag}': {
    summary: "Change a course's definition",
    description: `People are only added unless prune is set. A TA may change the name, students and teams. ${MAY_ANSWER_202}`,
    allow: ['provisioner', 'ta'],
    query: Closed(pruneQuery),
    body: CourseDefinition,
    checksOwnBody: true,
    response: { 200: CourseWritten, 202: CourseWritten },
  },
  'DELETE /v1/courses/{tag}': {
    summary: 'End a course now',
    description: 'Personal extensions stand. While its files are kept, a PUT with a later end revives the course.',
    allow: ['provisioner'],
    query: Closed({ dryRun, reason }),
    response: { 200: CourseView, 202: CourseView },
  },
  'PUT /v1/courses/{tag}/suspension': {
    summary: 'Suspend a course',
    description: 'Its jobs are cancelled, and none is accepted until it is resumed.',
    allow: ['provisioner'],
    query: Closed({ dryRun, reason }),
    response: { 200: CourseView, 202: CourseView },
  },
  'DELETE /v1/courses/{tag}/suspension': {
    summary: 'Resume a course',
    allow: ['provisioner'],
    query: Closed({ dryRun, reason }),
    response: { 200: CourseView, 202: CourseView },
  },
});
