import { access, constants } from 'node:fs/promises';
import type { Area } from '#policy/layout.ts';
import { isRoot } from '#shared/settings.ts';
import { run } from '../command.ts';
import type { Mount } from '../volumes/mounts.ts';
import { btrfsDriver, btrfsQuotaMode } from './btrfs.ts';
import { measuredDriver, type QuotaDriver } from './driver.ts';
import { programDriver } from './program.ts';
import { xfsDriver } from './xfs.ts';

interface Ground {
  area: Area;
  mount: Mount;
  /** Whether another area lies on the same filesystem. */
  isShared: boolean;
}

const driverOf = (program: string): Promise<QuotaDriver> =>
  access(program, constants.X_OK).then(
    () => programDriver(run, program),
    () => measuredDriver(`${program} is missing or not executable.`),
  );

/** The driver that the site file names, or else the best that the filesystem allows as it is mounted. */
export async function chooseDriver(setting = 'auto', { area, mount, isShared }: Ground): Promise<QuotaDriver> {
  if (setting === 'measured') return measuredDriver('The site file asks for measuring.');
  if (setting !== 'auto') return driverOf(setting);
  if (!isRoot()) return measuredDriver('Only root can set quotas.');

  if (mount.type === 'btrfs') {
    const mode = await btrfsQuotaMode(mount);
    return mode ? btrfsDriver(run, mount, mode) : measuredDriver(`Quotas are not enabled on ${mount.point}.`);
  }
  if (mount.type === 'xfs' || mount.type === 'ext4') {
    const isOwnFilesystem = (area === 'home' || area === 'scratch') && !isShared && mount.point !== '/';
    return xfsDriver(run, mount, isOwnFilesystem) ?? measuredDriver(`${mount.point} is not mounted with prjquota.`);
  }
  return measuredDriver(`Bursar sets no quotas on ${mount.type} by itself.`);
}
