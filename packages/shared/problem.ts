import type { FieldError } from '#policy/fields.ts';

/** An error that its reader can act on. Over HTTP it becomes an RFC 9457 document; at a terminal, its message. */
export class Problem extends Error {
  readonly status: number;
  readonly code: string;
  /** The numbers and names behind the message. */
  readonly facts: Readonly<Record<string, unknown>>;

  constructor(status: number, code: string, detail: string, facts: Record<string, unknown> = {}) {
    super(detail);
    this.status = status;
    this.code = code;
    this.facts = facts;
  }
}

const MAX_ERRORS_LISTED = 100;
const MAX_ERRORS_IN_DETAIL = 10;

export function invalid(errors: FieldError[]): Problem {
  const sentences = errors
    .slice(0, MAX_ERRORS_IN_DETAIL)
    .map(({ path, message }) => `${path || 'The document'} ${message}.`);
  if (errors.length > sentences.length) sentences.push(`${errors.length - sentences.length} more are wrong.`);
  return new Problem(400, 'invalid_request', sentences.join(' '), { errors: errors.slice(0, MAX_ERRORS_LISTED) });
}

export const unauthenticated = (detail: string): Problem => new Problem(401, 'unauthenticated', detail);
export const forbidden = (detail: string): Problem => new Problem(403, 'forbidden', detail);
export const notFound = (detail: string): Problem => new Problem(404, 'not_found', detail);
export const unavailable = (detail: string): Problem => new Problem(503, 'unavailable', detail);

/** Something about this machine or command line that an operator has to put right. */
export const misconfigured = (detail: string): Problem => new Problem(500, 'misconfigured', detail);

export const errorCode = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error ? String(error.code) : undefined;

export const errorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));
