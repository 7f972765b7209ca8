import { requiredSetting, setting } from '#shared/settings.ts';
import { derive, PROVIDER_TIMEOUT_SECONDS, type Provider, signInRefused } from './provider.ts';

interface HubUser {
  kind: string;
  name: string;
}

/** Signs people in as a JupyterHub service does. The hub's token is used once, to learn the name, and not kept. */
export function jupyterHubProvider(hub: URL, redirectUri: string): Provider {
  const client = { client_id: setting('JUPYTERHUB_CLIENT_ID') ?? 'service-bursar', redirect_uri: redirectUri };
  const secret = requiredSetting('JUPYTERHUB_CLIENT_SECRET');
  const endpoint = (path: string): URL => new URL(`${hub.pathname.replace(/(\/hub)?\/?$/, '')}/hub/api/${path}`, hub);

  async function ask<Answer>(path: string, request: RequestInit): Promise<Answer> {
    const signal = AbortSignal.timeout(PROVIDER_TIMEOUT_SECONDS * 1000);
    const response = await fetch(endpoint(path), { ...request, signal, redirect: 'error' });
    if (!response.ok) throw new Error(`JupyterHub answered ${response.status} at ${path}`);
    return (await response.json()) as Answer;
  }

  return {
    name: 'JupyterHub',

    async begin(attempt) {
      const query = new URLSearchParams({ ...client, response_type: 'code', state: derive(attempt, 'state') });
      return endpoint(`oauth2/authorize?${query}`);
    },

    async finish(_attempt, answer) {
      const grant = { grant_type: 'authorization_code', code: answer.get('code') ?? '' };
      const { access_token } = await ask<{ access_token: string }>('oauth2/token', {
        method: 'POST',
        body: new URLSearchParams({ ...client, ...grant, client_secret: secret }),
      });
      const { kind, name } = await ask<HubUser>('user', { headers: { authorization: `Bearer ${access_token}` } });
      if (kind !== 'user') throw signInRefused('Only people can sign in.');
      return name;
    },
  };
}
