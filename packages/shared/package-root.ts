import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const isBuilt = import.meta.url.endsWith('.js');
const root = new URL(isBuilt ? '../../../' : '../../', import.meta.url);

/** The path of a file that ships with Bursar, such as `examples/site.yaml`. */
export const shippedFile = (path: string): string => fileURLToPath(new URL(path, root));

export const VERSION: string = JSON.parse(readFileSync(shippedFile('package.json'), 'utf8')).version;
