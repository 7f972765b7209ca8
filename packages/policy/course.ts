import Type, { type Static } from 'typebox';
import { Closed, Duration, LOGIN_PATTERN, Matching, Name, Named, Size, Text } from './fields.ts';
import { DURATION_PATTERN } from './quantities.ts';
import { overridableFields } from './site/job-types.ts';
import { PerUserDocument } from './site/pools.ts';

export const MAX_PEOPLE = 20_000;

export const Tag = Matching(
  '[a-z][a-z0-9_-]{0,23}',
  'up to 24 lower-case letters, digits, - or _, starting with a letter',
);
export const TeamName = Matching('[a-z0-9][a-z0-9_-]{0,31}', 'a lower-case name such as lanterns');
export const Ending = Type.String({
  format: 'ending',
  'x-expected': 'a date such as 2027-09-19, an instant with its offset, or never',
});
const Budget = Matching(`unlimited|${DURATION_PATTERN}`, 'a duration such as 100h, or unlimited');
const People = Type.Array(
  Matching(String.raw`${LOGIN_PATTERN}|[^@\s]{1,64}@[^@\s]{1,253}`, 'a login or a mail address'),
  { maxItems: MAX_PEOPLE },
);

export const CourseDefinition = Closed({
  tag: Tag,
  name: Matching(String.raw`[^\x00-\x1f\x7f-\x9f]{1,200}`, 'one line of up to 200 characters'),
  kind: Type.Optional(Type.Enum(['course', 'project'])),
  term: Type.Optional(Text(64)),
  ends: Type.Optional(Ending),
  expected: Type.Optional(
    Closed({
      students: Type.Integer({ minimum: 1, maximum: MAX_PEOPLE }),
      concurrency: Type.Optional(
        Type.Number({ minimum: 0, maximum: 1, description: 'The share of them at work at once, at the peak.' }),
      ),
    }),
  ),
  budget: Budget,
  taBudget: Type.Optional(Budget),
  reserve: Type.Optional(Duration),
  maxStudents: Type.Optional(
    Type.Integer({ minimum: 0, maximum: MAX_PEOPLE, description: 'How large the TAs may make the class.' }),
  ),
  maxExtension: Type.Optional(Duration),
  jobTypes: Named(Closed({ ...overridableFields, budget: Type.Optional(Budget) }), Name, 1),
  pools: Type.Optional(Named(Closed({ perUser: PerUserDocument }))),
  teams: Type.Optional(
    Closed({
      size: Type.Optional(Type.Integer({ minimum: 1, maximum: MAX_PEOPLE })),
      members: Type.Optional(Named(People, TeamName)),
    }),
  ),
  folder: Type.Optional(Closed({ quota: Size })),
  workspace: Type.Optional(Closed({ each: Type.Optional(Size), total: Type.Optional(Size) })),
  directoryGroup: Type.Optional(Text(1000)),
  tas: Type.Optional(People),
  students: Type.Optional(People),
});
export type CourseDefinition = Static<typeof CourseDefinition>;

/** A definition without its people, who are stored and published one by one. */
export type CourseSettings = Omit<CourseDefinition, 'tas' | 'students' | 'teams'> & { teams?: { size?: number } };
