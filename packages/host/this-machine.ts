import { availableParallelism, hostname, totalmem } from 'node:os';
import type { SiteDocument } from '#policy/site.ts';

/** The rest is left to the system and to Bursar itself. */
const SHARE_OF_MEMORY = 0.8;

/** A site of one node, for a first start without a site file. */
export function describeThisMachine(): SiteDocument {
  const memory = `${Math.floor((totalmem() * SHARE_OF_MEMORY) / 2 ** 20)}MiB`;
  return {
    name: hostname(),
    timezone: new Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC',
    pools: { main: { nodes: [{ name: 'local', cpus: availableParallelism(), memory }] } },
    jobTypes: {
      jupyter: { priority: 'interactive', maxRuntime: '4h' },
      jobs: { priority: 'batch', maxRuntime: '7d', defaults: { timeLimit: '60m' } },
    },
  };
}
