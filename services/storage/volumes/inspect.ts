import { statfs } from 'node:fs/promises';
import { AREAS, type Area, areaRoot } from '#policy/layout.ts';
import type { SiteDocument } from '#policy/site.ts';
import { chooseDriver } from '../quotas/choose.ts';
import type { QuotaDriver } from '../quotas/driver.ts';
import type { KnownVolume } from '../tables.ts';
import { readMarker } from './backstage.ts';
import { type Mount, mountOf, readBootMountPoints, readMounts, realPathOf } from './mounts.ts';
import { absenceOf, type Sight } from './presence.ts';

/** An area's root as it is now. */
export interface Volume extends Sight {
  mount: Mount;
  /** False for a root that the site file no longer names. */
  isCurrent: boolean;
  /** Why nothing may be made, moved or deleted here. */
  absence: string | null;
  driver: QuotaDriver;
}

/** Looks at each area's root and at former ones, and changes nothing. */
export async function inspectVolumes(site: SiteDocument, stateDir: string, known: KnownVolume[]): Promise<Volume[]> {
  const current = AREAS.map((area) => ({ area, root: areaRoot(site, stateDir, area), isCurrent: true }));
  const former = known.filter(({ root }) => current.every((each) => each.root !== root));
  const roots: { area: Area; root: string; isCurrent?: boolean }[] = [...current, ...former];
  // Reading a marker also wakes an automounter, so it comes before the table of mounts.
  const seen = await Promise.all(
    roots.map(async ({ area, root, isCurrent = false }) => {
      return { area, root, isCurrent, marker: await readMarker(root), realRoot: await realPathOf(root) };
    }),
  );
  const [mounts, bootMountPoints] = await Promise.all([readMounts(), readBootMountPoints()]);

  return Promise.all(
    seen.map(async (place) => {
      const { area, root, realRoot, isCurrent } = place;
      const settings = site.storage?.[area];
      const mount = mountOf(mounts, realRoot);
      const sight = { ...place, mountPoint: mount.point };
      const absence = absenceOf(sight, {
        known: known.find((volume) => volume.root === root),
        declared: isCurrent && settings?.mountPoint ? await realPathOf(settings.mountPoint) : undefined,
        bootMountPoints,
      });
      const isShared = seen.some(
        (other) => other.area !== area && mountOf(mounts, other.realRoot).device === mount.device,
      );
      // A site's quota program is written for the kind of filesystem that the area is on now.
      const isLeftOnOtherKind = seen.some(
        (other) => other.area === area && other.isCurrent && mountOf(mounts, other.realRoot).type !== mount.type,
      );
      const setting = isLeftOnOtherKind && settings?.quotaDriver !== 'measured' ? 'auto' : settings?.quotaDriver;
      return { ...sight, mount, absence, driver: await chooseDriver(setting, { area, mount, isShared }) };
    }),
  );
}

export async function fillOf({
  absence,
  mount,
}: Volume): Promise<{ sizeBytes: number | null; usedBytes: number | null }> {
  const stats = absence === null ? await statfs(mount.point).catch(() => undefined) : undefined;
  if (!stats) return { sizeBytes: null, usedBytes: null };
  // Blocks kept back for root count as used: a full volume is one that students cannot write to.
  return { sizeBytes: stats.blocks * stats.bsize, usedBytes: (stats.blocks - stats.bavail) * stats.bsize };
}
