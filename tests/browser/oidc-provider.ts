import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';

const LOGIN_FORM = '<form method="post"><label>Name <input name="name"></label><button>Log in</button></form>';

/** A real OpenID provider on loopback, where anyone is who they say. It answers once `register` has named its client. */
export async function startOidcProvider() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const client = { client_id: 'bursar', client_secret: 'a secret for the provider in these tests' };

  function register(redirectUri) {
    const provider = new Provider(issuer, {
      clients: [{ ...client, redirect_uris: [redirectUri] }],
      jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
      pkce: { required: () => true },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      claims: { profile: ['preferred_username'] },
      features: { devInteractions: { enabled: false } },
      findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, preferred_username: sub }) }),
    });

    async function interact(request, response) {
      if (request.method === 'GET') return response.setHeader('content-type', 'text/html').end(LOGIN_FORM);
      const accountId = new URLSearchParams(await text(request)).get('name');
      if (!accountId) return provider.interactionFinished(request, response, { error: 'access_denied' });
      const grant = new provider.Grant({ accountId, clientId: client.client_id });
      grant.addOIDCScope('openid profile email');
      const consent = { grantId: await grant.save() };
      return provider.interactionFinished(request, response, { login: { accountId }, consent });
    }

    const protocol = provider.callback();
    server.on('request', (request, response) =>
      (request.url.startsWith('/interaction/') ? interact : protocol)(request, response),
    );
  }

  return {
    env: {
      BURSAR_OIDC_ISSUER: issuer,
      BURSAR_OIDC_CLIENT_ID: client.client_id,
      BURSAR_OIDC_CLIENT_SECRET: client.client_secret,
      BURSAR_OIDC_NAME: 'Example University',
    },
    register,
    stop: () => server.close().closeAllConnections(),
  };
}
