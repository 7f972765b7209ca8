import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from './bursar.ts';

/** Replaces a real installation's paths and addresses by a test's own. */
export const relocate = (text, places) =>
  Object.entries(places).reduce((moved, [real, own]) => moved.replaceAll(real, own), text);

/** The code blocks of one language in a page of the docs. */
export function docBlocks(page, language, places) {
  const text = relocate(readFileSync(join(ROOT, 'docs', page), 'utf8'), places);
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, 'gms'))].map(([, code]) => code);
}

/** Where the docs expect Bursar, and where a test has it. */
export const placesOf = ({ dir, url }) => ({ '/var/lib/bursar': dir, '127.0.0.1:8640': new URL(url).host });

export const runBlock = (code, options) => promisify(execFile)('bash', ['-e', '-o', 'pipefail', '-c', code], options);
