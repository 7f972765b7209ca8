import { errorMessage, Problem } from '#shared/problem.ts';

export const EXIT = { done: 0, refused: 1, badInput: 2, notAllowed: 3, unreachable: 4 } as const;

export const badInput = (detail: string): Problem => new Problem(400, 'invalid_request', detail);

export function exitCodeOf(error: unknown): number {
  if (!(error instanceof Problem)) return EXIT.refused;
  if (['unauthenticated', 'forbidden'].includes(error.code)) return EXIT.notAllowed;
  if ([400, 413].includes(error.status)) return EXIT.badInput;
  return [429, 502, 503].includes(error.status) ? EXIT.unreachable : EXIT.refused;
}

/** An error as `--json` prints it. */
export function errorDocument(error: unknown): object {
  return error instanceof Problem
    ? { code: error.code, detail: error.message, ...error.facts }
    : { code: 'failed', detail: errorMessage(error) };
}
