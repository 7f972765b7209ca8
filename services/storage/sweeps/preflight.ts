import { stat, utimes } from 'node:fs/promises';
import type { SchedulerApi } from '#api/scheduler.ts';
import type { SiteDocument } from '#policy/site.ts';
import type { Context } from '../context.ts';
import { clockSkew } from '../deletion/guards.ts';
import { loadHalts, stopsEverything } from '../deletion/halts.ts';
import { backstage } from '../volumes/backstage.ts';
import type { Volume } from '../volumes/inspect.ts';
import { loadVolumes, type Volumes } from '../volumes/store.ts';

/** Each person's earliest submission that has not finished. */
export async function loadUnfinishedWork({ peer }: Context): Promise<Map<number, Date>> {
  const { items } = await peer<SchedulerApi>('scheduler')('GET /internal/unfinished-work');
  return new Map(items.map(({ personId, earliestSubmittedAt }) => [personId, new Date(earliestSubmittedAt)]));
}

/** A file server stamps ctimes by its own clock. If that is behind, new files look old. Former roots are swept too. */
export async function fileServerSkew(volumes: Volume[]): Promise<string | null> {
  for (const { area, root, marker, absence } of volumes) {
    if (area !== 'scratch' || marker === null || absence) continue;
    const probe = backstage(root, 'volume');
    // A volume too full even for this needs its sweep all the more.
    const stats = await utimes(probe, new Date(), new Date()).then(
      () => stat(probe),
      () => undefined,
    );
    const skew = stats && clockSkew(`that of the scratch volume at ${root}`, stats.ctime, new Date());
    if (skew) return skew;
  }
  return null;
}

/** The volumes, and what keeps a sweep from starting, if anything. */
export async function preflight(
  context: Context,
  site: SiteDocument,
  dryRun: boolean,
): Promise<{ volumes: Volumes; obstacle: string | null }> {
  const volumes = await loadVolumes(context, site);
  const scratch = volumes.values().find(({ area, isCurrent }) => area === 'scratch' && isCurrent);
  const halt = (await loadHalts(context.db, volumes)).find(stopsEverything);
  const obstacle = scratch?.absence ?? halt?.detail ?? (dryRun ? null : await fileServerSkew([...volumes.values()]));
  return { volumes, obstacle };
}
