import type { FastifyRequest } from 'fastify';
import type { AccountsApi } from '#api/accounts.ts';
import type { Client } from '#api/request.ts';
import { paramsOf } from '#shared/http/call.ts';
import type { Caller } from '#shared/http/caller.ts';
import type { Identify } from '#shared/http/implement.ts';
import { forbidden, unauthenticated } from '#shared/problem.ts';
import { isAllowed, whoMay } from './access.ts';
import { tooManyRequests } from './fairness.ts';
import { uidOf } from './munge.ts';
import { TokenChecks } from './token-checks.ts';
import { Turns } from './turns.ts';
import { sessionToken } from './web/session.ts';

export interface Callers {
  identify: Identify;
  /** Drops what is remembered, after a write that may have changed someone's rights. */
  forget(): void;
}

export function createCallers(accounts: Client<AccountsApi>): Callers {
  const tokens = new TokenChecks(
    async (tokens) => (await accounts('POST /internal/token-callers', { body: { tokens } })).callers,
  );
  // Each credential costs a process to check.
  const mungeChecks = new Turns({ atOnce: 8, waiting: 2000 });

  async function byToken(token: string): Promise<Caller> {
    const caller = await tokens.callerOf(token);
    if (!caller) throw unauthenticated('This token is unknown, expired or revoked.');
    return caller;
  }

  async function byMunge({ ip }: FastifyRequest, credential: string): Promise<Caller> {
    const giveBack = await mungeChecks.take(ip);
    if (!giveBack) throw tooManyRequests();
    const uid = await uidOf(credential).finally(giveBack);
    const { caller } = await accounts('POST /internal/callers', { body: { uid } });
    if (!caller) throw unauthenticated('Your login is in no course on this cluster. Ask a TA to add you.');
    return caller;
  }

  function callerOf(request: FastifyRequest): Promise<Caller> {
    const [, scheme, credential] =
      request.headers.authorization?.match(/^(Bearer|Munge) +([\x21-\x7e]{1,1000})$/i) ?? [];
    if (credential && scheme?.toLowerCase() === 'munge') return byMunge(request, credential);
    const token = credential ?? sessionToken(request);
    if (!token) throw unauthenticated('Send a token as "Authorization: Bearer TOKEN".');
    return byToken(token);
  }

  return {
    forget: () => tokens.forget(),
    async identify(request, { allow }) {
      if (allow === 'public') return null;
      if (allow === 'services') throw forbidden("This is for Bursar's own services.");
      const caller = await callerOf(request);
      if (!isAllowed(allow, caller, paramsOf(request))) throw forbidden(whoMay(allow));
      return caller;
    },
  };
}
