import Type, { type Static } from 'typebox';
import { Instant, Nullable } from '#policy/fields.ts';
import { dryRun, reason } from '../operation.ts';

export const MemberRole = Type.Enum(['student', 'ta']);
export const Logins = Type.Array(Type.String());

export const MAY_ANSWER_202 = '202 means that the change is stored but has not reached every service yet.';

export const force = Type.Optional(
  Type.Boolean({ description: 'Prune even if a row was not understood or over a third of the class would go.' }),
);
export const pruneQuery = {
  dryRun,
  reason,
  prune: Type.Optional(Type.Boolean({ description: 'Also remove those who are not listed.' })),
  force,
};

/** What a write did to a course's people, or in a dry run would do. */
export const PeopleChanges = Type.Object({
  added: Logins,
  unchanged: Type.Array(Type.String(), { description: 'Listed, and a member already.' }),
  removed: Logins,
  placed: Type.Array(Type.Object({ login: Type.String(), team: Type.String() }), {
    description: 'The teams of those added.',
  }),
  moved: Type.Array(Type.Object({ login: Type.String(), from: Nullable(Type.String()), to: Nullable(Type.String()) })),
  newRoles: Type.Array(Type.Object({ login: Type.String(), role: MemberRole })),
  extended: Type.Array(Type.Object({ login: Type.String(), to: Nullable(Instant) })),
  conflicts: Type.Array(Type.Object({ login: Type.String(), reason: Type.String() }), {
    description: 'What was asked for and not done.',
  }),
  pending: Type.Array(Type.String(), { description: 'Listed logins that the host does not know yet.' }),
});
export type PeopleChanges = Static<typeof PeopleChanges>;

export const SettingChange = Type.Object({
  path: Type.String(),
  from: Type.Unknown({ description: 'Null if it was not set.' }),
  to: Type.Unknown({ description: 'Null if it is no longer set.' }),
});
export type SettingChange = Static<typeof SettingChange>;

export const Diff = Type.Array(Type.String(), { description: 'All that changed, as lines for people to read.' });

export const PeopleWritten = Type.Object({ ...PeopleChanges.properties, diff: Diff });
