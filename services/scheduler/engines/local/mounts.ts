import { join, relative, sep } from 'node:path';
import { distinct } from '#shared/collections.ts';
import type { Launch, Means } from './launch.ts';

type Mount = [source: string, target: string, type: string, options: string];

/** What a job is shown in place of the host's files. */
export interface View {
  /** The directory on the host that becomes its /tmp. */
  tmp: string;
  /** Files, each with the one that it covers. */
  overlays: [source: string, target: string][];
  hiddenDevices: string[];
}

/** The entries of `dir` that lead to these paths. Whole entries, so that their permissions still hold. */
export const entriesLeadingTo = (dir: string, paths: string[]): string[] =>
  distinct(paths.map((path) => relative(dir, path).split(sep)[0] ?? '')).filter((entry) => entry && entry !== '..');

export const tmpImageOf = (tmp: string): string => `${tmp}.img`;

function sizedTmp({ sizedTmp }: Means, tmpBytes: number | null, tmp: string): Mount[] {
  if (tmpBytes === null || sizedTmp === null) return [];
  if (sizedTmp === 'tmpfs') return [['bursar', tmp, 'tmpfs', `nosuid,nodev,mode=700,size=${Math.max(1, tmpBytes)}`]];
  return [[tmpImageOf(tmp), tmp, 'ext4', 'loop,nosuid,nodev,discard,noinit_itable']];
}

const escaped = (field: string): string =>
  field.replace(/[ \t\n\\#]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`);

/** A job's mounts in the format of fstab, so that one call of `mount` makes them all. */
export function fstabFor(means: Means, { tmpBytes, needs }: Launch, { tmp, overlays, hiddenDevices }: View): string {
  const sharedMemory: Mount[] = [['bursar', '/dev/shm', 'tmpfs', 'nosuid,nodev']];
  const mounts: Mount[] = [
    ...overlays.map(([source, target]): Mount => [source, target, 'none', 'bind']),
    ...hiddenDevices.map((device): Mount => [device, device, 'none', 'bind,nosuid,nodev']),
    ...sizedTmp(means, tmpBytes, tmp),
    ...entriesLeadingTo('/tmp', needs).map(
      (entry): Mount => [join('/tmp', entry), join(tmp, entry), 'none', 'rbind,nofail,X-mount.mkdir'],
    ),
    [tmp, '/tmp', 'none', 'rbind'],
    ...(entriesLeadingTo('/dev/shm', needs).length > 0 ? [] : sharedMemory),
  ];
  return mounts.map((fields) => `${fields.map(escaped).join(' ')}\n`).join('');
}
