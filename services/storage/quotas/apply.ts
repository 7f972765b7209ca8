import type { Area } from '#policy/layout.ts';
import { errorMessage } from '#shared/problem.ts';
import type { Directory } from '../tables.ts';
import type { Volumes } from '../volumes/store.ts';
import type { QuotaDriver, Target } from './driver.ts';

/** Keeps Bursar's projects clear of those that a site numbers by hand or by uid. */
const FIRST_PROJECT_ID = 1_500_000_000;

type Limited = Pick<Directory, 'id' | 'area' | 'path' | 'quotaBytes'>;

export const targetOf = ({ id, area, path, quotaBytes }: Limited, uid: number | null): Target => ({
  projectId: FIRST_PROJECT_ID + id,
  path,
  uid: area === 'home' || area === 'scratch' ? uid : null,
  bytes: quotaBytes,
});

type UidOf = (row: Directory) => number | null;

async function applyWith(driver: QuotaDriver, rows: Directory[], uidOf: UidOf): Promise<void> {
  const target = (row: Directory): Target => targetOf(row, uidOf(row));
  await driver.enrol?.(rows.filter(({ quotaDriver }) => quotaDriver !== driver.name).map(target));
  const limited = await driver.limit(rows.map(target));
  for (const row of rows) {
    row.quotaDriver = driver.name;
    row.limitBytes = row.quotaBytes;
    row.enforced = driver.caveat === null && limited.has(target(row).projectId);
  }
}

/** The driver for an area's former root depends on the filesystem of its present one, which is unknown until mounted. */
const isAreaMissing = (volumes: Volumes, area: Area): boolean =>
  volumes.values().some((volume) => volume.area === area && volume.isCurrent && volume.absence);

/** Gives the filesystem each limit that it does not have yet, and notes the outcome in the row. */
export async function applyQuotas(rows: Directory[], volumes: Volumes, uidOf: UidOf): Promise<void> {
  const managed = rows.filter(({ state, custody }) => state === 'live' && custody !== 'none');
  for (const [root, group] of Map.groupBy(managed, (row) => row.root)) {
    const volume = volumes.get(root);
    if (!volume || volume.absence || isAreaMissing(volumes, volume.area)) continue;
    const stale = group.filter((row) => row.quotaDriver !== volume.driver.name || row.limitBytes !== row.quotaBytes);
    if (stale.length === 0) continue;
    await applyWith(volume.driver, stale, uidOf).catch((error) => {
      const problem = `Its quota is not set. ${errorMessage(error)}`;
      for (const row of stale) Object.assign(row, { quotaDriver: null, enforced: false, problem });
    });
  }
}
