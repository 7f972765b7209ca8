import { expect, test } from 'vitest';
import { derive } from './provider.ts';
import { signInHandlers } from './sign-in.ts';

/** The tokens that are made when a provider vouches for this name. */
async function tokensFor(name) {
  const made = [];
  async function accounts(operation, input) {
    if (operation === 'GET /v1/site') return { mailDomains: ['kth.example'] };
    made.push(input.body);
    return { token: 'x'.repeat(43) };
  }
  const providers = new Map([['oidc', { finish: async () => name }]]);
  const reply = { request: { headers: {} }, header: () => reply };
  await signInHandlers({ accounts, providers, admins: new Set(['kim']) })['POST /v1/sign-in/by-provider']({
    body: { provider: 'oidc', attempt: 'a', answer: `state=${derive('a', 'state')}` },
    headers: { 'content-type': 'application/json' },
    reply,
  });
  return made;
}

test.each(['Kim', 'KIM@KTH.example'])('%s is the admin kim', async (name) => {
  expect(await tokensFor(name)).toMatchObject([{ role: 'admin', name: 'kim' }]);
});

test.each(['\u212Aim', 'kim@\u212Ath.example'])('%s, with a Kelvin sign, is nobody', async (name) => {
  await expect(tokensFor(name)).rejects.toMatchObject({ code: 'sign_in_refused' });
});
