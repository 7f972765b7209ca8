import type { ProviderId } from '#api/web.ts';
import { api } from '../api/client.ts';
import { sessionKey } from '../api/session-key.ts';

const PENDING = 'bursar.sign-in';
const LINK_PREFIX = '#link=';

interface Pending {
  provider: ProviderId;
  attempt: string;
  /** The page that was asked for. */
  hash: string;
}

export async function leaveFor(provider: ProviderId): Promise<void> {
  const { url, attempt } = await api('POST /v1/sign-in/attempts', { body: { provider } });
  sessionStorage.setItem(PENDING, JSON.stringify({ provider, attempt, hash: location.hash } satisfies Pending));
  location.assign(url);
}

export const isLink = (): boolean => location.hash.startsWith(LINK_PREFIX);

/** Finishes a sign-in if the address holds one, after taking its secret out of the address bar and the history. */
export async function completeArrival(): Promise<void> {
  const { hash, pathname, search } = location;
  if (isLink()) {
    history.replaceState(null, '', '/');
    sessionKey.set((await api('POST /v1/sign-in/by-link', { body: { code: hash.slice(LINK_PREFIX.length) } })).key);
  } else if (pathname === '/signed-in') {
    const pending: Pending | null = JSON.parse(sessionStorage.getItem(PENDING) ?? 'null');
    sessionStorage.removeItem(PENDING);
    history.replaceState(null, '', `/${pending?.hash ?? ''}`);
    if (!pending) throw new Error('This sign-in did not begin in this browser tab. Sign in again.');
    const body = { provider: pending.provider, attempt: pending.attempt, answer: search.slice(1) };
    sessionKey.set((await api('POST /v1/sign-in/by-provider', { body })).key);
  }
}
