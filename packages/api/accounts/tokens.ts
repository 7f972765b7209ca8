import Type, { type Static } from 'typebox';
import { Closed, Instant, Login, Nullable, PositiveDuration, Text } from '#policy/fields.ts';
import { NoContent, operations, Page, pageQuery, ROLES, reason } from '../operation.ts';

export const CallerView = Type.Object({
  role: Type.Enum(ROLES),
  name: Type.String(),
  tokenId: Nullable(Type.String()),
  login: Nullable(Type.String()),
  taOf: Type.Array(Type.Object({ id: Type.Integer(), tag: Type.String() })),
});

export const TokenView = Type.Object({
  id: Type.String(),
  role: Type.Enum(ROLES),
  name: Type.String(),
  user: Nullable(Type.String()),
  createdAt: Instant,
  expiresAt: Nullable(Instant),
});
export type TokenView = Static<typeof TokenView>;

const IssuedToken = Type.Object({ ...TokenView.properties, token: Type.String() });
const tokenFields = { name: Type.Optional(Text(100)), expiresIn: Type.Optional(PositiveDuration) };

export const tokenOperations = operations({
  'POST /v1/tokens': {
    summary: 'Issue a token',
    description: 'The token is shown once; only its hash is kept. Without expiresIn it lasts until it is revoked.',
    allow: [],
    query: Closed({ reason }),
    body: Closed({ role: Type.Enum(ROLES), user: Type.Optional(Login), ...tokenFields }),
    response: { 201: IssuedToken },
  },
  'POST /v1/users/{login}/tokens': {
    summary: 'Issue a personal token, for the command line',
    description: 'It lasts 90 days at most, and cannot issue further tokens.',
    allow: ['self'],
    query: Closed({ reason }),
    body: Closed(tokenFields),
    response: { 201: IssuedToken },
  },
  'GET /v1/tokens': {
    summary: 'List valid tokens',
    description: 'A user sees their own.',
    allow: ['user'],
    query: Closed({ ...pageQuery, role: Type.Optional(Type.Enum(ROLES)), user: Type.Optional(Login) }),
    response: { 200: Page(TokenView) },
  },
  'DELETE /v1/tokens/{id}': {
    summary: 'Revoke a token',
    description: 'It stops working within a second. A user may revoke their own.',
    allow: ['user'],
    query: Closed({ reason }),
    response: { 204: NoContent },
  },
  'POST /internal/token-callers': {
    summary: 'Say whose each of these tokens is',
    allow: 'services',
    body: Closed({ tokens: Type.Array(Type.String(), { maxItems: 10_000 }) }),
    response: { 200: Type.Object({ callers: Type.Array(Nullable(CallerView)) }) },
  },
  'POST /internal/callers': {
    summary: 'Say whose uid this is',
    allow: 'services',
    body: Closed({ uid: Type.Integer({ minimum: 0, maximum: 2 ** 32 }) }),
    response: { 200: Type.Object({ caller: Nullable(CallerView) }) },
  },
});
