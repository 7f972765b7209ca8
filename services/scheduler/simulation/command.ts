import { readFile } from 'node:fs/promises';
import type { Pool } from '#policy/site/pools.ts';
import { readSite } from '#policy/site.ts';
import { readSiteFile } from '#shared/documents/site-file.ts';
import { decodeText } from '#shared/documents/text.ts';
import { errorMessage, misconfigured } from '#shared/problem.ts';
import { replay } from './replay.ts';
import { readTrace } from './trace.ts';

export interface SimulateOptions {
  site: string;
  trace: string;
  json?: boolean;
}

/** `bursar simulate`: replays a trace on the site's first pool, and prints the figures. */
export async function simulateCommand(options: SimulateOptions): Promise<void> {
  const [pool] = readSite(await readSiteFile(options.site)).pools.values();
  try {
    const { jobs, neverRan } = readTrace(decodeText(await readFile(options.trace)));
    const figures = replay(jobs, pool as Pool);
    if (neverRan.length > 0) {
      console.error(`Jobs left out because they never ran: ${neverRan.length}, the first on line ${neverRan[0]}.`);
    }
    const table = Object.entries(figures).map(([name, value]) => `${name.padEnd(21)}${value}`);
    console.log(options.json ? JSON.stringify(figures) : table.join('\n'));
  } catch (error) {
    throw misconfigured(`${options.trace}: ${errorMessage(error)}`);
  }
}
