import { randomBytes } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { FastifyBaseLogger, FastifyReply } from 'fastify';
import type { AccountsApi } from '#api/accounts.ts';
import type { Client } from '#api/request.ts';
import type { ProviderId, WebApi } from '#api/web.ts';
import { LOGIN_PATTERN } from '#policy/fields.ts';
import type { Handlers } from '#shared/http/implement.ts';
import { errorMessage, forbidden, notFound, Problem, unavailable } from '#shared/problem.ts';
import type { Links } from './links.ts';
import { derive, type Provider, signInRefused } from './provider.ts';
import { beginSession, endSession, SESSION_SECONDS, sessionToken } from './session.ts';
import type { WebSettings } from './settings.ts';

interface SignInParts extends WebSettings {
  accounts: Client<AccountsApi>;
  links: Links;
  forget(): void;
}

const LOGIN = new RegExp(`^${LOGIN_PATTERN}$`);

/** Browsers let no other origin send JSON, so no other page can replace someone's session. */
function requireJson(headers: IncomingHttpHeaders): void {
  if (!/^application\/json\s*(;|$)/.test(headers['content-type'] ?? '')) {
    throw forbidden('Send this as application/json.');
  }
}

/** Logs a provider's failure by its message alone, since the error may carry the provider's tokens. */
const explained =
  (log: FastifyBaseLogger, problem: Problem) =>
  (error: unknown): never => {
    if (error instanceof Problem) throw error;
    log.warn({ cause: errorMessage(error) }, 'the sign-in provider failed');
    throw problem;
  };

export function signInHandlers({ accounts, links, forget, providers, admins }: SignInParts): Handlers<WebApi> {
  function providerOf(id: ProviderId): Provider {
    const provider = providers.get(id);
    if (!provider) throw notFound(`Sign-in through ${id} is not set up here.`);
    return provider;
  }

  /** As in a roster, an address at one of the site's mail domains means the login before the @. */
  async function loginOf(name: string): Promise<string> {
    // Lower-casing all of Unicode would turn the Kelvin sign into a k, and so one person's name into another's.
    const [login = '', ...domain] = name.replace(/[A-Z]/g, (capital) => capital.toLowerCase()).split('@');
    const ownDomains = domain.length > 0 ? ((await accounts('GET /v1/site')).mailDomains ?? []) : [''];
    if (LOGIN.test(login) && ownDomains.some((own) => own.toLowerCase() === domain.join('@'))) return login;
    throw signInRefused(`You signed in as ${name}, which is no login at this site. Use your university account.`);
  }

  async function open(
    reply: FastifyReply,
    role: 'admin' | 'user',
    name: string,
    how: string,
  ): Promise<{ key: string }> {
    const { token } = await accounts('POST /v1/tokens', {
      query: { reason: `${name} signed in to the pages ${how}.` },
      body: { role, ...(role === 'user' ? { user: name } : { name }), expiresIn: `${SESSION_SECONDS}s` },
    });
    return beginSession(reply, token);
  }

  return {
    'GET /v1/sign-in/providers': async () => ({
      items: [...providers].map(([id, { name }]) => ({ id, name })),
      next: null,
    }),

    async 'POST /v1/sign-in/attempts'({ body, log }) {
      const attempt = randomBytes(32).toString('base64url');
      const url = await providerOf(body.provider)
        .begin(attempt)
        .catch(explained(log, unavailable('The sign-in provider does not answer. Try again in a moment.')));
      return { url: url.href, attempt };
    },

    async 'POST /v1/sign-in/by-provider'({ body, headers, reply, log }) {
      requireJson(headers);
      const provider = providerOf(body.provider);
      const answer = new URLSearchParams(body.answer);
      if (answer.get('state') !== derive(body.attempt, 'state')) {
        throw signInRefused('This sign-in did not begin in this browser tab. Sign in again.');
      }
      if (answer.has('error')) throw signInRefused('The sign-in was cancelled, or the provider refused it.');
      const name = await provider
        .finish(body.attempt, answer)
        .catch(explained(log, signInRefused('The provider did not confirm this sign-in. Sign in again.')));
      const login = await loginOf(name);
      return open(reply, admins.has(login) ? 'admin' : 'user', login, `through ${body.provider}`);
    },

    async 'POST /v1/sign-in/links'({ body, origin: { actor, reason }, reply }) {
      const why = `A sign-in link made by ${actor}. ${reason ?? ''}`.trim().slice(0, 1000);
      reply.header('cache-control', 'no-store');
      return links.make(body.user?.toLowerCase(), why);
    },

    async 'POST /v1/sign-in/by-link'({ body, headers, reply }) {
      requireJson(headers);
      const { user } = await links.spend(body.code);
      return open(reply, user ? 'user' : 'admin', user ?? 'admin', 'by a link');
    },

    async 'DELETE /v1/sign-in'({ caller, headers, reply }) {
      if (headers.authorization || !sessionToken(reply.request) || !caller.tokenId) {
        throw notFound('This call came with a token, and only a browser has a session to end.');
      }
      await accounts('DELETE /v1/tokens/{id}', {
        params: { id: caller.tokenId },
        query: { reason: `${caller.name} signed out.` },
      });
      forget();
      endSession(reply);
      return null;
    },
  };
}
