import { parse } from 'yaml';
import { errorMessage, Problem } from '../problem.ts';

const MAX_ALIASES = 100;

export type Syntax = 'json' | 'yaml';

/** Turns a file or a request body into plain data. */
export function parseDocument(bytes: Uint8Array, syntax: Syntax): unknown {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return syntax === 'json'
      ? JSON.parse(text)
      : parse(text, { maxAliasCount: MAX_ALIASES, merge: true, logLevel: 'error' });
  } catch (error) {
    // The parsers go on to quote the input, which may hold a secret.
    const [cause] = errorMessage(error).split(/:?\n|, (?:\.\.\.)?"/);
    throw new Problem(400, 'invalid_request', `The document is not valid ${syntax.toUpperCase()}: ${cause}.`);
  }
}
