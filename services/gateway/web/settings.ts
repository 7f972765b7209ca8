import type { ProviderId } from '#api/web.ts';
import { misconfigured } from '#shared/problem.ts';
import { setting } from '#shared/settings.ts';
import { RETURN_PATH } from './bundle.ts';
import { jupyterHubProvider } from './jupyterhub.ts';
import type { Provider } from './provider.ts';

export interface WebSettings {
  providers: Map<ProviderId, Provider>;
  /** The logins that a provider signs in as admins. */
  admins: Set<string>;
}

function urlSetting(name: string): URL | undefined {
  const value = setting(name);
  if (value === undefined) return undefined;
  if (!/^https?:\/\//.test(value) || !URL.canParse(value)) {
    throw misconfigured(`BURSAR_${name} must be a URL that starts with https:// or http://.`);
  }
  return new URL(value);
}

/** Where browsers reach the gateway that listens at `address`. */
export function publicOrigin(address: string): string {
  const publicUrl = urlSetting('PUBLIC_URL');
  if (publicUrl && publicUrl.pathname !== '/') {
    throw misconfigured('BURSAR_PUBLIC_URL cannot have a path. Give Bursar a host name or a port of its own.');
  }
  return publicUrl?.origin ?? address;
}

export async function readWebSettings(origin: string): Promise<WebSettings> {
  const redirectUri = origin + RETURN_PATH;
  const providers = new Map<ProviderId, Provider>();
  const [issuer, hub] = [urlSetting('OIDC_ISSUER'), urlSetting('JUPYTERHUB_URL')];
  if (issuer) providers.set('oidc', (await import('./oidc.ts')).oidcProvider(issuer, redirectUri));
  if (hub) providers.set('jupyterhub', jupyterHubProvider(hub, redirectUri));

  return {
    providers,
    admins: new Set(
      setting('WEB_ADMINS')
        ?.toLowerCase()
        .split(/[\s,]+/),
    ),
  };
}
