import * as openid from 'openid-client';
import { misconfigured } from '#shared/problem.ts';
import { requiredSetting, setting } from '#shared/settings.ts';
import { derive, PROVIDER_TIMEOUT_SECONDS, type Provider, signInRefused } from './provider.ts';

const LOOPBACK = ['127.0.0.1', '[::1]', 'localhost'];

export function oidcProvider(issuer: URL, redirectUri: string): Provider {
  if (issuer.protocol !== 'https:' && !LOOPBACK.includes(issuer.hostname)) {
    throw misconfigured('BURSAR_OIDC_ISSUER must be an https URL.');
  }
  const clientId = requiredSetting('OIDC_CLIENT_ID');
  const authentication = openid.ClientSecretBasic(requiredSetting('OIDC_CLIENT_SECRET'));
  const loginClaim = setting('OIDC_LOGIN_CLAIM') ?? 'preferred_username';
  const scope = setting('OIDC_SCOPE') ?? 'openid profile email';

  // Found at the first sign-in, so that a provider that is down cannot keep the API from starting.
  let discovered: openid.Configuration | undefined;
  async function configuration(): Promise<openid.Configuration> {
    discovered ??= await openid.discovery(issuer, clientId, undefined, authentication, {
      timeout: PROVIDER_TIMEOUT_SECONDS,
      execute: issuer.protocol === 'http:' ? [openid.allowInsecureRequests] : [],
    });
    return discovered;
  }

  return {
    name: setting('OIDC_NAME') ?? 'your university account',

    begin: async (attempt) =>
      openid.buildAuthorizationUrl(await configuration(), {
        redirect_uri: redirectUri,
        scope,
        state: derive(attempt, 'state'),
        nonce: derive(attempt, 'nonce'),
        code_challenge: await openid.calculatePKCECodeChallenge(derive(attempt, 'verifier')),
        code_challenge_method: 'S256',
      }),

    async finish(attempt, answer) {
      const config = await configuration();
      const tokens = await openid.authorizationCodeGrant(config, new URL(`?${answer}`, redirectUri), {
        expectedState: derive(attempt, 'state'),
        expectedNonce: derive(attempt, 'nonce'),
        pkceCodeVerifier: derive(attempt, 'verifier'),
      });
      const idToken = tokens.claims();
      if (!idToken) throw signInRefused('The provider did not say who you are.');
      const claims =
        loginClaim in idToken ? idToken : await openid.fetchUserInfo(config, tokens.access_token, idToken.sub);
      const name = claims[loginClaim];
      if (typeof name !== 'string')
        throw signInRefused(`The provider sent no ${loginClaim}. Tell your cluster's admin.`);
      if (loginClaim === 'email' && claims.email_verified !== true) {
        throw signInRefused('The provider has not verified your mail address.');
      }
      return name;
    },
  };
}
