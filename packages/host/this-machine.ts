import { availableParallelism, hostname, totalmem } from 'node:os';
import type { SiteDocument } from '#policy/site.ts';
import { detectGpus } from '#services/scheduler/engines/local/gpus.ts';
import { distinct } from '#shared/collections.ts';

/** The rest is left to the system and to Bursar itself. */
const SHARE_OF_MEMORY = 0.8;

/** In a container, its limit. */
export const usableMemoryBytes = (): number => Math.min(totalmem(), process.constrainedMemory() || Infinity);

/** A site of one node, for a first start without a site file. */
export function describeThisMachine(): SiteDocument {
  const memory = `${Math.floor((usableMemoryBytes() * SHARE_OF_MEMORY) / 2 ** 20)}MiB`;
  const { gpus } = detectGpus();
  const [gpuModel, ...otherModels] = distinct(gpus.map(({ model }) => model));
  const cards = gpuModel ? { gpus: gpus.length, ...(otherModels.length === 0 && { gpuModel }) } : {};
  return {
    name: hostname(),
    timezone: new Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC',
    pools: { main: { nodes: [{ name: 'local', cpus: availableParallelism(), memory, ...cards }] } },
    jobTypes: {
      jupyter: { priority: 'interactive', maxRuntime: '4h' },
      jobs: { priority: 'batch', maxRuntime: '7d', defaults: { timeLimit: '60m' } },
    },
  };
}
