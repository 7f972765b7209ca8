import { readFile, realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { asRows } from '../command.ts';

export interface Mount {
  point: string;
  /** `MAJOR:MINOR`, the same for all mounts of one filesystem. */
  device: string;
  type: string;
  source: string;
  options: string[];
}

const unescaped = (field = ''): string =>
  field.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));

export const isWithin = (path: string, ancestor: string): boolean => join(path, '/').startsWith(join(ancestor, '/'));

export function parseMounts(mountinfo: string): Mount[] {
  return asRows(mountinfo.trim()).map((fields) => {
    const [type = '', source, options = ''] = fields.slice(fields.indexOf('-') + 1);
    return {
      point: unescaped(fields[4]),
      device: fields[2] ?? '',
      type,
      source: unescaped(source),
      options: options.split(','),
    };
  });
}

export const readMounts = async (): Promise<Mount[]> => parseMounts(await readFile('/proc/self/mountinfo', 'utf8'));

/** Where /etc/fstab says that something is mounted at boot. */
export async function readBootMountPoints(): Promise<string[]> {
  const rows = asRows(await readFile('/etc/fstab', 'utf8').catch(() => ''));
  return rows
    .filter(
      ([source, point, , options]) =>
        !source?.startsWith('#') && point?.startsWith('/') && !options?.includes('noauto'),
    )
    .map(([, point]) => unescaped(point));
}

/** The mount that a real path lies on. A later mount hides earlier ones at the same point. */
export function mountOf(mounts: Mount[], path: string): Mount {
  const above = mounts.filter(({ point }) => isWithin(path, point));
  const mount = above.toSorted((a, b) => a.point.length - b.point.length).at(-1);
  // In a chroot the table may have no entry for the root.
  return mount ?? { point: '/', device: '', type: 'unknown', source: '', options: [] };
}

/** Resolves the links in as much of a path as exists. */
export const realPathOf = (path: string): Promise<string> =>
  realpath(path).catch(async () => join(await realPathOf(dirname(path)), basename(path)));
