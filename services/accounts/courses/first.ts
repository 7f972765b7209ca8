import Type, { type Static } from 'typebox';
import { operations, Page, pageQuery, reason } from '#api/operation.ts';
import { CourseDefinition } from '#policy/course.ts';
import { Closed, Instant, Nullable } from '#policy/fields.ts';

export const CourseView = Type.Object({
  tag: Type.String(),
  name: Type.String(),
  state: Type.Enum(['active', 'suspended', 'ended']),
  endsAt: Nullable(Instant),
  accounts: Type.Array(Type.String()),
});
export type CourseView = Static<typeof CourseView>;

export const MemberView = Type.Object({
  login: Type.String(),
  role: Type.Enum(['student', 'ta']),
  team: Nullable(Type.String()),
});

export const courseOperations = operations({
  'POST /v1/courses': {
    summary: 'Create a course',
    description:
      'The same definition again gives 200. 202 means that the course is stored but has not reached every service yet.',
    allow: ['provisioner'],
    query: Closed({ reason }),
    body: CourseDefinition,
    checksOwnBody: true,
    response: { 200: CourseView, 201: CourseView, 202: CourseView },
  },
  'GET /v1/courses/{tag}': { summary: 'Read a course', allow: ['provisioner', 'ta'], response: { 200: CourseView } },
  'GET /v1/courses/{tag}/members': {
    summary: "List a course's members",
    allow: ['provisioner', 'ta'],
    query: Closed(pageQuery),
    response: { 200: Page(MemberView) },
  },
});
