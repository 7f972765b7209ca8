import type { FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';
import type { AccountsApi } from '#api/accounts.ts';
import type { Client } from '#api/request.ts';
import type { Caller } from '#shared/http/caller.ts';
import { type Identify, paramsOf } from '#shared/http/implement.ts';
import { forbidden, Problem } from '#shared/problem.ts';
import { isAllowed, whoMay } from './access.ts';
import { sessionToken } from './web/session.ts';

/** A revoked token must stop working within a second, on every replica. */
const REMEMBER_MS = 750;
const MAX_REMEMBERED = 10_000;

export interface Callers {
  identify: Identify;
  /** Drops what is remembered, after a write that may have changed someone's rights. */
  forget(): void;
}

const bearerToken = ({ headers }: FastifyRequest): string | undefined =>
  headers.authorization?.match(/^Bearer +([\x21-\x7e]{1,500})$/i)?.[1];

export function createCallers(accounts: Client<AccountsApi>): Callers {
  const remembered = new LRUCache<string, Promise<{ caller: Caller | null }>>({
    max: MAX_REMEMBERED,
    ttl: REMEMBER_MS,
  });

  async function callerOf(token: string): Promise<Caller | null> {
    let answer = remembered.get(token);
    if (!answer) {
      answer = accounts('POST /internal/callers', { body: { token } });
      remembered.set(token, answer);
    }
    return (await answer).caller;
  }

  return {
    forget: () => remembered.clear(),
    async identify(request, { allow }) {
      if (allow === 'public') return null;
      const token = bearerToken(request) ?? sessionToken(request);
      if (!token) throw new Problem(401, 'unauthenticated', 'Send a token as "Authorization: Bearer TOKEN".');
      const caller = await callerOf(token);
      if (!caller) throw new Problem(401, 'unauthenticated', 'This token is unknown, expired or revoked.');
      if (allow === 'services') throw forbidden("This is for Bursar's own services.");
      if (!isAllowed(allow, caller, paramsOf(request))) throw forbidden(whoMay(allow));
      return caller;
    },
  };
}
