import { parseCookie, stringifySetCookie } from 'cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';

// A session is an ordinary token, cut in two. Browsers send a cookie to every port of a host, and students run servers
// on those ports, so the cookie alone must be worthless. The other half is kept by the page, whose storage belongs to
// one port, and comes in a header that no other origin can set. That stops both forged writes and stolen cookies.

export const SESSION_SECONDS = 12 * 3600;

const COOKIE = 'bursar_session';
const KEY_HEADER = 'bursar-session-key';
/** Half of a token's 256 random bits, in base64. */
const KEY_LENGTH = 22;

function setCookie(reply: FastifyReply, value: string, maxAge: number): void {
  const secure = reply.request.headers.origin?.startsWith('https:');
  const cookie = stringifySetCookie({
    name: COOKIE,
    value,
    httpOnly: true,
    sameSite: 'strict',
    path: '/v1',
    secure,
    maxAge,
  });
  reply.header('set-cookie', cookie).header('cache-control', 'no-store');
}

export function beginSession(reply: FastifyReply, token: string): { key: string } {
  setCookie(reply, token.slice(0, -KEY_LENGTH), SESSION_SECONDS);
  return { key: token.slice(-KEY_LENGTH) };
}

export const endSession = (reply: FastifyReply): void => setCookie(reply, '', 0);

export function sessionToken({ headers }: FastifyRequest): string | undefined {
  const key = headers[KEY_HEADER];
  const half = typeof key === 'string' && key.length === KEY_LENGTH && parseCookie(headers.cookie ?? '')[COOKIE];
  return half && /^[\w-]{1,100}$/.test(half) ? half + key : undefined;
}
