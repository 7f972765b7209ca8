import { execFile } from 'node:child_process';
import { unavailable } from '#shared/problem.ts';

const KEYS_PER_CALL = 5000;
const TIMEOUT_MS = 15_000;
const SOME_NOT_FOUND = 2;

export interface HostUser {
  login: string;
  uid: number;
  gid: number;
  home: string;
}

function getent(database: string, keys: readonly (string | number)[]): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { timeout: TIMEOUT_MS, maxBuffer: Infinity };
    execFile('getent', [database, '--', ...keys.map(String)], options, (error, output) => {
      if (!error || error.code === SOME_NOT_FOUND) resolve(output);
      else reject(unavailable(`This host's ${database} database did not answer, so nothing was changed.`));
    });
  });
}

async function lookUp(database: 'passwd' | 'group', keys: readonly (string | number)[]): Promise<string[][]> {
  const entries: string[][] = [];
  for (let start = 0; start < keys.length; start += KEYS_PER_CALL) {
    const lines = (await getent(database, keys.slice(start, start + KEYS_PER_CALL))).split('\n');
    entries.push(...lines.filter(Boolean).map((line) => line.split(':')));
  }
  return entries;
}

/** The users that this host knows by these logins or uids. */
export async function hostUsers(keys: readonly (string | number)[]): Promise<HostUser[]> {
  const entries = await lookUp('passwd', keys);
  return entries.map(([login = '', , uid, gid, , home = '']) => ({ login, uid: Number(uid), gid: Number(gid), home }));
}

/** The groups that this host knows by these names or gids. */
export async function hostGroups(keys: readonly (string | number)[]): Promise<{ name: string; gid: number }[]> {
  return (await lookUp('group', keys)).map(([name = '', , gid]) => ({ name, gid: Number(gid) }));
}
