import type { Account } from '#policy/accounts.ts';
import { formatDuration } from '#policy/quantities.ts';
import type { Resources } from '#policy/resources.ts';
import type { Site } from '#policy/site.ts';
import { listed, type Refusal, refuse } from './refusal.ts';
import { type AskedResources, checkResources } from './resources.ts';

/** What a job states about itself. */
export interface Asked {
  timeLimitSeconds?: number;
  resources: AskedResources;
}

/** The same with the gaps filled. */
export interface Sized {
  timeLimitSeconds: number;
  resources: Resources;
  isArray: boolean;
}

export function checkStated({ timeLimitSeconds, resources }: Asked, { name, mustState }: Account): Refusal | undefined {
  const { cpus, gpus, memoryBytes: memory, tmpBytes: tmp } = resources;
  const stated = { cpus, gpus, memory, tmp, timeLimit: timeLimitSeconds };
  const missing = mustState.filter((key) => stated[key] === undefined);
  if (missing.length === 0) return undefined;
  const fields = missing.map((key) => (key === 'timeLimit' ? key : `resources.${key}`));
  return refuse('resources_required', `A job in ${name} must say what it needs. Add ${listed(fields)}.`, { missing });
}

/** Refuses what could never run in an account, however idle the cluster. */
export function checkPossible(
  { resources, timeLimitSeconds, isArray }: Sized,
  account: Account,
  { maxRuntimeSeconds, engine }: { maxRuntimeSeconds: number; engine: Site['engine'] },
): Refusal | undefined {
  const { name } = account;
  if (isArray && account.priority === 'interactive') {
    return refuse('array_not_allowed', `${name} is for interactive sessions. Submit an array to a batch account.`);
  }
  if (account.perUser.running === 0) {
    const detail = `Nobody may run jobs in ${name} at present. Ask the cluster's admins.`;
    return refuse('exceeds_limit', detail, { resource: 'running', requested: 1, limit: 0 });
  }
  if (timeLimitSeconds > maxRuntimeSeconds) {
    const detail = `A job in ${name} may run for ${formatDuration(maxRuntimeSeconds)} at most, and this one asks for ${formatDuration(timeLimitSeconds)}.`;
    const facts = { resource: 'timeLimitSeconds', requested: timeLimitSeconds, limit: maxRuntimeSeconds };
    return refuse('exceeds_limit', detail, facts);
  }
  const refusal = checkResources(resources, account);
  if (refusal || engine !== 'local' || resources.nodes === 1) return refusal;
  const facts = { pool: account.pool.name, requested: resources };
  return refuse('never_fits', 'A job on this cluster runs on one node. Ask for one, or submit several jobs.', facts);
}
