import type { Site } from '#policy/site.ts';
import { unavailable } from '#shared/problem.ts';
import type { PolicyCache } from '../policy.ts';
import type { Db } from '../tables.ts';

export async function currentSite(db: Db, policies: PolicyCache): Promise<Site> {
  const policy = await policies.latest(db);
  if (!policy) throw unavailable('No site has been applied yet. Run: bursar site apply FILE');
  return policy.site;
}
