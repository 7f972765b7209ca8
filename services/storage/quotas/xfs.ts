import { basename, dirname } from 'node:path';
import { asLines, asRows, type Run } from '../command.ts';
import type { Mount } from '../volumes/mounts.ts';
import type { QuotaDriver, Target } from './driver.ts';

const KIB = 1024;

/** On ext4, xfs_quota can put directories in a project but fails on any file in them. */
const ENROL_FILES = `set -e; while read -r id path; do
  find "$path" -xdev -type d -execdir chattr +P -p "$id" {} + -o -type f -execdir chattr -p "$id" {} +
done`;

interface Kind {
  flag: '-p' | '-u';
  idOf(target: Target): number | null;
}

const BY_PROJECT: Kind = { flag: '-p', idOf: ({ projectId }) => projectId };
const BY_USER: Kind = { flag: '-u', idOf: ({ uid }) => uid };

/** Zero would mean no limit. */
const kibOf = ({ bytes }: Target): number => (bytes === null ? 0 : Math.max(4, Math.ceil(bytes / KIB)));

function caveatOf(mount: Mount, isOwnFilesystem: boolean): string | null {
  if (!isOwnFilesystem) {
    return 'An owner can move files out of a project, and a user quota fits only a filesystem of homes or of scratch alone.';
  }
  return mount.options.includes('usrquota')
    ? null
    : `An owner can move files out of a project: mount with usrquota too.`;
}

/**
 * Project and user quotas together, on XFS and on ext4, which xfs_quota also manages. The project limit counts what
 * others put in a directory; the user limit is the one that its owner cannot shed with `chattr -p`.
 * Undefined if the filesystem has neither to offer.
 */
export function xfsDriver(run: Run, mount: Mount, isOwnFilesystem: boolean): QuotaDriver | undefined {
  const caveat = caveatOf(mount, isOwnFilesystem);
  const kinds = [...(mount.options.includes('prjquota') ? [BY_PROJECT] : []), ...(caveat === null ? [BY_USER] : [])];
  if (kinds.length === 0) return undefined;

  const xfsQuota = (commands: string[], cwd?: string): Promise<string> =>
    run({ argv: ['xfs_quota', '-x', '-f', mount.point], input: asLines(commands), cwd });

  async function report(
    { flag, idOf }: Kind,
    targets: Target[],
  ): Promise<Map<number | null, { used: number; hard: number }>> {
    const ids = targets.flatMap((target) => idOf(target) ?? []).sort((a, b) => a - b);
    const output = await xfsQuota([`report ${flag} -b -n -N -L ${ids[0]} -U ${ids.at(-1)}`]);
    const rows = asRows(output.replaceAll('xfs_quota> ', '')).filter(([id]) => id?.startsWith('#'));
    return new Map(
      rows.map(([id = '', used, , hard]) => [Number(id.slice(1)), { used: Number(used), hard: Number(hard) }]),
    );
  }

  return {
    name: `${mount.type} (${kinds.map((kind) => (kind === BY_USER ? 'user' : 'project')).join(' and ')})`,
    caveat,
    async enrol(targets) {
      if (!kinds.includes(BY_PROJECT)) return;
      // The tool splits its commands at spaces, which an area's path may have and a login or tag may not.
      for (const [parent, group] of Map.groupBy(targets, ({ path }) => dirname(path))) {
        const commands = group.map(({ path, projectId }) => `project -s -p ./${basename(path)} ${projectId}`);
        await xfsQuota(commands, parent).catch(async (error) => {
          if (mount.type !== 'ext4') throw error;
          const input = asLines(group.map(({ path, projectId }) => `${projectId} ${path}`));
          await run({ argv: ['sh', '-c', ENROL_FILES], input });
        });
      }
    },
    async limit(targets) {
      for (const kind of kinds) {
        await xfsQuota(targets.map((target) => `limit ${kind.flag} bhard=${kibOf(target)}k ${kind.idOf(target)}`));
        // Its exit status does not tell of a command that failed.
        const limits = await report(kind, targets);
        const missed = targets.find((target) => kibOf(target) > (limits.get(kind.idOf(target))?.hard ?? 0));
        if (missed) throw new Error(`xfs_quota did not set the limit of ${missed.path}`);
      }
      return new Set(targets.map(({ projectId }) => projectId));
    },
    async usage(targets) {
      const usage = new Map<number, number>();
      for (const kind of kinds) {
        const rows = await report(kind, targets);
        for (const target of targets) {
          const bytes = (rows.get(kind.idOf(target))?.used ?? 0) * KIB;
          usage.set(target.projectId, Math.max(bytes, usage.get(target.projectId) ?? 0));
        }
      }
      return usage;
    },
    async release(targets) {
      await xfsQuota(
        kinds.flatMap(({ flag, idOf }) => targets.map((target) => `limit ${flag} bhard=0 ${idOf(target)}`)),
      );
    },
  };
}
