import type { FieldError } from '../fields.ts';
import { readSite, type Site, type SiteDocument } from '../site.ts';
import { checkStorage } from './storage.ts';

const MAX_NODES = 10_000;

function* checkNodes({ pools, engine }: Site): Generator<FieldError> {
  const seen = new Set<string>();
  for (const { name, nodes } of pools.values()) {
    const path = `pools.${name}.nodes`;
    if (engine === 'local' && nodes.length === 0) yield { path, message: 'needs at least one node' };
    for (const node of nodes) {
      if (seen.has(node.name)) yield { path, message: `names the node ${node.name} a second time` };
      seen.add(node.name);
    }
  }
}

function* checkJobTypes({ jobTypes, pools, document }: Site): Generator<FieldError> {
  const choices = [...pools.keys()].join(', ');
  for (const { name, pool, defaults, perJob, maxRuntimeSeconds } of jobTypes.values()) {
    const path = `jobTypes.${name}`;
    const isAmbiguous = pools.size > 1 && document.jobTypes[name]?.pool === undefined;
    if (isAmbiguous || !pools.has(pool)) yield { path: `${path}.pool`, message: `must be one of: ${choices}` };
    if ((defaults.timeLimitSeconds ?? 0) > maxRuntimeSeconds) {
      yield { path: `${path}.defaults.timeLimit`, message: 'is above maxRuntime' };
    }
    for (const key of ['gpus', 'cpus', 'memoryBytes', 'tmpBytes', 'nodes'] as const) {
      if ((defaults[key] ?? 0) > (perJob[key] ?? Infinity)) {
        yield { path: `${path}.defaults.${key.replace('Bytes', '')}`, message: 'is above perJob' };
      }
    }
  }
}

/** Finds what a schema cannot: fields that contradict each other. */
export function checkSite(document: SiteDocument): FieldError[] {
  const groups = Object.values(document.pools).flatMap(({ nodes = [] }) => nodes);
  const nodeCount = groups.reduce((total, { count = 1 }) => total + count, 0);
  if (nodeCount > MAX_NODES) return [{ path: 'pools', message: `may have ${MAX_NODES} nodes in all` }];
  const site = readSite(document);
  return [...checkNodes(site), ...checkJobTypes(site), ...checkStorage(document.storage)];
}
