import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

// The bundle, in dist/node, lies as deep as this file.
const root = new URL('../../', import.meta.url);

/** The path of a file that ships with Bursar, such as `examples/site.yaml`. */
export const shippedFile = (path: string): string => fileURLToPath(new URL(path, root));

export const VERSION: string = JSON.parse(readFileSync(shippedFile('package.json'), 'utf8')).version;
