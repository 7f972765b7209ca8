import { readdir, readFile, realpath } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { asLines, asRows, type Run } from '../command.ts';
import type { Mount } from '../volumes/mounts.ts';
import type { QuotaDriver, Target } from './driver.ts';

const SYSFS = '/sys/fs/btrfs';

const listing = (path: string): Promise<string[]> => readdir(path).catch(() => []);

/** Undefined if quotas are off. */
export async function btrfsQuotaMode({ source }: Mount): Promise<'simple' | 'classic' | undefined> {
  const device = basename(await realpath(source).catch(() => source));
  for (const uuid of await listing(SYSFS)) {
    if (!(await listing(join(SYSFS, uuid, 'devices'))).includes(device)) continue;
    if ((await listing(join(SYSFS, uuid, 'qgroups'))).length === 0) return undefined;
    const mode = await readFile(join(SYSFS, uuid, 'qgroups/mode'), 'utf8').catch(() => 'qgroup');
    return mode.trim() === 'squota' ? 'simple' : 'classic';
  }
  return undefined;
}

/**
 * A subvolume for each directory, with the limit on a group above it. Users may make subvolumes of their own inside,
 * and only under simple quotas do those join the group.
 */
export function btrfsDriver(run: Run, mount: Mount, mode: 'simple' | 'classic'): QuotaDriver {
  /** The tool takes one thing at a time, and a shell starts it far more cheaply than this process could. */
  async function forEach(targets: Target[], step: string): Promise<void> {
    const lines = targets.map(
      ({ projectId, bytes, path }) => `1/${projectId} ${bytes === null ? 'none' : Math.max(1, bytes)} ${path}`,
    );
    const script = `set -e; while read -r group bytes path; do ${step}; done >/dev/null`;
    await run({ argv: ['sh', '-c', script, mount.point], input: asLines(lines) });
  }

  /** Usage by project id, of the groups that have a subvolume. */
  async function groups(): Promise<Map<number, number>> {
    const rows = asRows(await run({ argv: ['btrfs', 'qgroup', 'show', '--raw', '--sync', '-c', mount.point] }));
    const filled = rows.filter(([id, , , children]) => id?.startsWith('1/') && children?.startsWith('0/'));
    return new Map(filled.map(([id = '', referenced]) => [Number(id.slice(2)), Number(referenced)]));
  }

  return {
    name: `btrfs (${mode})`,
    caveat:
      mode === 'simple' ? null : 'A subvolume that a user makes escapes a classic quota: switch to simple quotas.',
    make: (targets) =>
      forEach(
        targets,
        'btrfs qgroup create "$group" "$0" 2>/dev/null || :; [ -d "$path" ] || btrfs subvolume create -i "$group" "$path"',
      ),
    async limit(targets) {
      const existing = await groups();
      const subvolumes = targets.filter(({ projectId }) => existing.has(projectId));
      await forEach(subvolumes, 'btrfs qgroup limit "$bytes" "$group" "$0"');
      return new Set(subvolumes.map(({ projectId }) => projectId));
    },
    usage: groups,
    // A plain directory never had a group.
    release: (targets) => forEach(targets, 'btrfs qgroup destroy "$group" "$0" 2>/dev/null || :'),
  };
}
