import { createHmac, timingSafeEqual } from 'node:crypto';
import type { AccountsApi } from '#api/accounts.ts';
import type { Client } from '#api/request.ts';
import { errorCode, Problem } from '#shared/problem.ts';

const LINK_SECONDS = 15 * 60;

/**
 * Each link stands on a token that nobody is given. Using the link revokes that token, which accounts does only once
 * and only before it expires. So the gateway remembers nothing, and an admin can withdraw a link like any token.
 */
export interface Links {
  /** A login, or undefined for an admin. */
  make(user: string | undefined, reason: string): Promise<{ url: string; expiresAt: string }>;
  spend(code: string): Promise<{ user: string | undefined }>;
}

const spent = (): Problem =>
  new Problem(401, 'link_spent', 'This link was already used, or has expired. Ask an admin for a new one.');

export function createLinks(accounts: Client<AccountsApi>, secret: string, origin: string): Links {
  const sign = (claim: string): string =>
    `${claim}~${createHmac('sha256', secret).update(`sign-in link ${claim}`).digest('base64url')}`;

  return {
    async make(user, reason) {
      const expiresAt = new Date(Date.now() + LINK_SECONDS * 1000).toISOString();
      const { id } = await accounts('POST /v1/tokens', {
        query: { reason },
        body: { role: user ? 'user' : 'admin', user, name: 'sign-in link', expiresIn: `${LINK_SECONDS}s` },
      });
      // Browsers send a fragment to no server, so the code stays out of logs and referrers.
      return { url: `${origin}/#link=${sign(`${id}~${user ?? ''}`)}`, expiresAt };
    },

    async spend(code) {
      const [id = '', user = ''] = code.split('~');
      const [given, expected] = [Buffer.from(code), Buffer.from(sign(`${id}~${user}`))];
      if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
        throw new Problem(401, 'link_invalid', 'This link is incomplete, or is not from this Bursar. Copy all of it.');
      }
      await accounts('DELETE /v1/tokens/{id}', { params: { id }, query: { reason: 'The link was used.' } }).catch(
        (error) => {
          throw errorCode(error) === 'not_found' ? spent() : error;
        },
      );
      return { user: user || undefined };
    },
  };
}
