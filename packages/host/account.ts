import { spawnSync } from 'node:child_process';
import { misconfigured } from '#shared/problem.ts';

const NAME = 'bursar';

export interface HostAccount {
  uid: number;
  gid: number;
}

function lookUp(): HostAccount | undefined {
  const [, , uid, gid] = spawnSync('getent', ['passwd', NAME], { encoding: 'utf8' }).stdout?.split(':') ?? [];
  return uid && gid ? { uid: Number(uid), gid: Number(gid) } : undefined;
}

/** The system account for what does not need root. It is made on first use, as a package would on installation. */
export function serviceAccount(): HostAccount {
  const known = lookUp();
  if (known) return known;
  const args = [
    '--system',
    '--user-group',
    '--no-create-home',
    '--home-dir=/nonexistent',
    '--shell=/usr/sbin/nologin',
    NAME,
  ];
  spawnSync('useradd', args, { env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` } });
  const made = lookUp();
  if (!made) throw misconfigured(`Could not create the system account ${NAME}. Run: useradd ${args.join(' ')}`);
  return made;
}

/** Arguments for setpriv. */
export const runAs = (account: HostAccount | undefined): string[] =>
  account ? [`--reuid=${account.uid}`, `--regid=${account.gid}`, '--clear-groups', '--no-new-privs'] : [];

/** Asks the kernel, with one of `test`'s flags, whether the account can use a path. */
export const canReach = (account: HostAccount, flag: '-r' | '-x', path: string): boolean =>
  spawnSync('test', [flag, path], { ...account, cwd: '/' }).status === 0;
