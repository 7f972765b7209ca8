import { afterEach, expect, test, vi } from 'vitest';
import { publicOrigin, readWebSettings } from './settings.ts';

afterEach(() => vi.unstubAllEnvs());

async function read(settings) {
  for (const [name, value] of Object.entries(settings)) vi.stubEnv(`BURSAR_${name}`, value);
  return readWebSettings(publicOrigin('http://127.0.0.1:8640'));
}

test.each([
  [{ PUBLIC_URL: 'bursar.example.edu' }, 'BURSAR_PUBLIC_URL must be a URL'],
  [{ PUBLIC_URL: 'https://hub.example.edu/services/bursar' }, 'cannot have a path'],
  [{ OIDC_ISSUER: 'http://login.example.edu' }, 'must be an https URL'],
  [{ OIDC_ISSUER: 'https://login.example.edu' }, 'Set BURSAR_OIDC_CLIENT_ID'],
  [{ JUPYTERHUB_URL: 'https://hub.example.edu' }, 'Set BURSAR_JUPYTERHUB_CLIENT_SECRET'],
])('%o is refused at start-up', async (settings, message) => {
  await expect(read(settings)).rejects.toThrow(message);
});

test.each(['/jupyter', '/jupyter/', '/jupyter/hub/'])(
  'a hub at %s sends people back to the public URL',
  async (path) => {
    const { providers } = await read({
      PUBLIC_URL: 'https://bursar.example.edu/',
      JUPYTERHUB_URL: `https://hub.example.edu${path}`,
      JUPYTERHUB_CLIENT_SECRET: 'secret',
    });
    const { pathname, searchParams } = await providers.get('jupyterhub').begin('attempt');
    expect(pathname).toBe('/jupyter/hub/api/oauth2/authorize');
    expect(searchParams.get('redirect_uri')).toBe('https://bursar.example.edu/signed-in');
  },
);
