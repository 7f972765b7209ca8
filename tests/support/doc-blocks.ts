import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { shellQuoted } from '#shared/shell.ts';
import { BURSAR, ROOT } from './bursar.ts';

/** Replaces a real installation's paths and addresses by a test's own. */
export const relocate = (text, places) =>
  Object.entries(places).reduce((moved, [real, own]) => moved.replaceAll(real, own), text);

/** The code blocks of one language in a page of the docs. */
export function docBlocks(page, language, places) {
  const text = relocate(readFileSync(join(ROOT, 'docs', page), 'utf8'), places);
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, 'gms'))].map(([, code]) => code);
}

/** Where the docs expect Bursar, and where a test has it. */
export const placesOf = ({ url }) => ({ '127.0.0.1:8640': new URL(url).host });

/** Runs a block of shell, in which the `bursar` command reaches this Bursar. */
export function runBlock(code, { dir }, { cwd = ROOT, env = process.env } = {}) {
  const script = `bursar() { ${BURSAR.map(shellQuoted).join(' ')} "$@"; }\n${code}`;
  return promisify(execFile)('bash', ['-e', '-o', 'pipefail', '-c', script], { cwd, env: { ...env, BURSAR_DIR: dir } });
}
