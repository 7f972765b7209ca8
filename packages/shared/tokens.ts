import { randomBytes } from 'node:crypto';

/** The prefix lets secret scanners recognise a token that has leaked. */
export const newToken = (): string => `bursar_${randomBytes(32).toString('base64url')}`;
