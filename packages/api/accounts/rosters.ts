import Type, { type Static } from 'typebox';
import { Closed } from '#policy/fields.ts';
import { dryRun, operations, reason } from '../operation.ts';
import { force, MAY_ANSWER_202, PeopleWritten, pruneQuery } from './changes.ts';

export const RowNote = Type.Object({ line: Type.Integer(), reason: Type.String() });
export type RowNote = Static<typeof RowNote>;

export const RosterWritten = Type.Object({
  ...PeopleWritten.properties,
  skipped: Type.Array(RowNote, { description: 'Rows that are understood and name no student.' }),
  unresolved: Type.Array(RowNote, { description: 'Rows that are not understood.' }),
});
export type RosterWritten = Static<typeof RosterWritten>;

const option = (description: string): Type.TOptional<Type.TString> =>
  Type.Optional(Type.String({ minLength: 1, maxLength: 200, description }));

export const rosterOperations = operations({
  'POST /v1/courses/{tag}/roster': {
    summary: 'Upload a roster',
    description: `A list, a pasted address line, CSV or .xlsx. A refused prune is 409 prune_refused, with who would go. ${MAY_ANSWER_202}`,
    allow: ['provisioner', 'ta'],
    query: Closed({
      ...pruneQuery,
      loginColumn: option('The header of the column with logins.'),
      mailColumn: option('The header of the column with addresses.'),
      teamColumn: option('The header of the column with groups.'),
      teamPattern: option('Which groups are teams, such as "Team *". * stands for any text.'),
    }),
    body: 'bytes',
    response: { 200: RosterWritten, 202: RosterWritten },
  },
  'POST /v1/courses/{tag}/directory-sync': {
    summary: "Check the course's LDAP group now",
    description: `It is checked every minute anyway. ${MAY_ANSWER_202}`,
    allow: ['provisioner', 'ta'],
    query: Closed({ dryRun, reason, force }),
    response: { 200: PeopleWritten, 202: PeopleWritten },
  },
});
