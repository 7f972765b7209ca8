import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Role } from '#api/operation.ts';

export interface Caller {
  role: Role;
  /** Who this is, for the audit log: a login, or a token's name. */
  name: string;
  tokenId: string | null;
  /** Set for the role `user` alone. */
  login: string | null;
  /** The live courses in which a user is a TA. */
  taOf: { id: number; tag: string }[];
}

/** Where a change came from. */
export interface Origin {
  requestId: string;
  actor: string;
  reason: string | null;
}

/** Bursar acting for itself. */
export const SYSTEM: Caller = { role: 'admin', name: 'bursar', tokenId: null, login: null, taOf: [] };

export const CALLER_HEADER = 'bursar-caller';
export const REQUEST_ID_HEADER = 'x-request-id';

/** Long enough for clocks on different hosts to disagree a little. */
const VALID_MS = 60_000;

const mac = (secret: string, claim: string): Buffer => createHmac('sha256', secret).update(claim).digest();

/** Vouches for a caller to a service. Null is someone without a token, calling a public operation. */
export function signCaller(secret: string, caller: Caller | null, now: number = Date.now()): string {
  const claim = Buffer.from(JSON.stringify({ caller, until: now + VALID_MS })).toString('base64url');
  return `${claim}.${mac(secret, claim).toString('base64url')}`;
}

export function verifyCaller(
  secret: string,
  header: string,
  now: number = Date.now(),
): { caller: Caller | null } | undefined {
  const [claim = '', signature = ''] = header.split('.');
  const [given, expected] = [Buffer.from(signature, 'base64url'), mac(secret, claim)];
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
  const signed: { caller: Caller | null; until: number } = JSON.parse(Buffer.from(claim, 'base64url').toString());
  return signed.until > now ? signed : undefined;
}
