import Type from 'typebox';
import { Closed, Instant, Login, Text } from '#policy/fields.ts';
import { NoContent, operations, reason } from './operation.ts';

const ProviderId = Type.Enum(['oidc', 'jupyterhub']);
export type ProviderId = Type.Static<typeof ProviderId>;

const Session = Type.Object({
  key: Type.String({
    description: 'Send it as the header Bursar-Session-Key. The cookie is worth nothing without it.',
  }),
});

export const webOperations = operations({
  'GET /v1/sign-in/providers': {
    summary: 'List the ways to sign in to the pages',
    allow: 'public',
    response: {
      200: Type.Object({ items: Type.Array(Type.Object({ id: ProviderId, name: Type.String() })), next: Type.Null() }),
    },
  },
  'POST /v1/sign-in/attempts': {
    summary: 'Begin to sign in through a provider',
    description: 'The browser keeps `attempt` to itself and goes to `url`. The provider sends it back to `/signed-in`.',
    allow: 'public',
    body: Closed({ provider: ProviderId }),
    response: { 200: Type.Object({ url: Type.String(), attempt: Type.String() }) },
  },
  'POST /v1/sign-in/links': {
    summary: 'Make a link that signs its holder in to the pages',
    description: 'It works once, within 15 minutes. Without `user` it signs in as an admin.',
    allow: [],
    query: Closed({ reason }),
    body: Closed({ user: Type.Optional(Login) }),
    response: { 201: Type.Object({ url: Type.String(), expiresAt: Instant }) },
  },
  'POST /v1/sign-in/by-provider': {
    summary: "Turn a provider's answer into a session",
    allow: 'public',
    body: Closed({ provider: ProviderId, attempt: Text(100), answer: Text(8000) }),
    response: { 201: Session },
  },
  'POST /v1/sign-in/by-link': {
    summary: "Turn a link's code into a session",
    allow: 'public',
    body: Closed({ code: Text(500) }),
    response: { 201: Session },
  },
  'DELETE /v1/sign-in': {
    summary: "Sign out, and revoke the browser's session",
    allow: ['user'],
    response: { 204: NoContent },
  },
});
export type WebApi = typeof webOperations;
