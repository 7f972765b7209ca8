import { isRoot } from '#shared/settings.ts';
import type { Identity } from './identity.ts';

export const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** Puts before a command what makes it run as this person, with no way back to root. Without root it runs as Bursar. */
export function asUser({ uid, gid, groups }: Identity, command: string[]): [string, ...string[]] {
  const identity = [
    `--reuid=${uid}`,
    `--regid=${gid}`,
    `--groups=${[gid, ...groups].join(',')}`,
    '--bounding-set=-all',
  ];
  return ['setpriv', ...(isRoot() ? identity : []), '--inh-caps=-all', '--no-new-privs', '--', ...command];
}
