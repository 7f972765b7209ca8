import { createHash } from 'node:crypto';
import { Problem } from '#shared/problem.ts';

/** Someone who vouches for people, by OAuth's authorization code flow. */
export interface Provider {
  /** What its button says. */
  name: string;
  /** Where to send the browser. */
  begin(attempt: string): Promise<URL>;
  /** Who came back with this answer: a login or a mail address. */
  finish(attempt: string, answer: URLSearchParams): Promise<string>;
}

export const PROVIDER_TIMEOUT_SECONDS = 10;

/** An attempt is a secret that only its browser holds. Deriving the flow's values from it leaves nothing to store. */
export const derive = (attempt: string, purpose: 'state' | 'nonce' | 'verifier'): string =>
  createHash('sha256').update(`${purpose} ${attempt}`).digest('base64url');

export const signInRefused = (detail: string): Problem => new Problem(401, 'sign_in_refused', detail);
