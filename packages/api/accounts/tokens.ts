import Type from 'typebox';
import { Closed, Login, Nullable, Text } from '#policy/fields.ts';
import { NoContent, operations, ROLES, reason } from '../operation.ts';

export const CallerView = Type.Object({
  role: Type.Enum(ROLES),
  name: Type.String(),
  tokenId: Nullable(Type.String()),
  login: Nullable(Type.String()),
  taOf: Type.Array(Type.Object({ id: Type.Integer(), tag: Type.String() })),
});

export const tokenOperations = operations({
  'POST /v1/tokens': {
    summary: 'Issue a token',
    description: 'The token is shown once; only its hash is kept.',
    allow: [],
    query: Closed({ reason }),
    body: Closed({ role: Type.Enum(ROLES), user: Type.Optional(Login), name: Type.Optional(Text(100)) }),
    response: { 201: Type.Object({ id: Type.String(), token: Type.String() }) },
  },
  'DELETE /v1/tokens/{id}': {
    summary: 'Revoke a token',
    description: 'It stops working within a second.',
    allow: [],
    query: Closed({ reason }),
    response: { 204: NoContent },
  },
  'POST /internal/callers': {
    summary: 'Say whose token this is',
    allow: 'services',
    body: Closed({ token: Type.String() }),
    response: { 200: Type.Object({ caller: Nullable(CallerView) }) },
  },
});
