import type { Finding } from '#api/finding.ts';
import { formatSize } from '#policy/quantities.ts';
import type { SiteDocument } from '#policy/site.ts';
import { errorMessage } from '#shared/problem.ts';
import { isRoot } from '#shared/settings.ts';
import { run } from './command.ts';
import { fillOf, inspectVolumes, type Volume } from './volumes/inspect.ts';

const NEARLY_FULL = 0.9;

async function ownership(): Promise<Finding> {
  const subject = 'storage owners';
  if (!isRoot()) {
    const detail = 'Without root, every directory belongs to the user who runs Bursar, and has no ACL or hard quota.';
    return { subject, level: 'warning', detail, fix: 'Run Bursar as root before students use it.' };
  }
  return run({ argv: ['setfacl', '--version'] }).then(
    () => ({ subject, level: 'ok', detail: 'Directories get their owners and ACLs.' }),
    (error) => ({
      subject,
      level: 'error',
      detail: `Course folders and workspaces cannot be shared. ${errorMessage(error)}.`,
      fix: 'Install the acl package.',
    }),
  );
}

function quota({ area, driver }: Volume, { storage }: SiteDocument): Finding {
  const subject = `${area} quota`;
  if (driver.caveat === null) return { subject, level: 'ok', detail: `Limits are hard, by ${driver.name}.` };
  const detail = `Limits are measured, not enforced. ${driver.caveat}`;
  const isAskedFor =
    area !== 'workspace' && storage?.[area]?.quota !== undefined && storage[area].quotaDriver !== 'measured';
  return isAskedFor
    ? { subject, level: 'warning', detail, fix: 'See docs/quotas.md for how to make them hard.' }
    : { subject, level: 'ok', detail };
}

async function ofVolume(volume: Volume, site: SiteDocument): Promise<Finding[]> {
  const { area, root, absence } = volume;
  const subject = `${area} volume`;
  if (absence)
    return [{ subject, level: 'error', detail: `${absence} Nothing is made or deleted there.`, fix: 'Mount it.' }];
  const { sizeBytes, usedBytes } = await fillOf(volume);
  const fill = sizeBytes ? (usedBytes ?? 0) / sizeBytes : 0;
  const detail = `${root} is on a filesystem of ${formatSize(sizeBytes ?? 0)} that is ${Math.round(fill * 100)}% full.`;
  return [{ subject, level: fill < NEARLY_FULL ? 'ok' : 'warning', detail }, quota(volume, site)];
}

export async function findingsOn(volumes: Volume[], site: SiteDocument): Promise<Finding[]> {
  const perVolume = await Promise.all(
    volumes.filter(({ isCurrent }) => isCurrent).map((volume) => ofVolume(volume, site)),
  );
  return [await ownership(), ...perVolume.flat()];
}

/** What this host offers a site's storage. It changes nothing and needs no database. */
export async function storageFindings(site: SiteDocument, stateDir: string): Promise<Finding[]> {
  return findingsOn(await inspectVolumes(site, stateDir, []), site);
}
