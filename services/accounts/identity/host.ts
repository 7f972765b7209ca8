import { execFile } from 'node:child_process';
import { unavailable } from '#shared/problem.ts';

/** getent asks for one key at a time, so a class is shared out among several. */
const KEYS_PER_CALL = 500;
const CALLS_AT_ONCE = 4;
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
  const waiting = [...keys];
  const outputs: string[] = [];
  async function takeTurns(): Promise<void> {
    while (waiting.length > 0) outputs.push(await getent(database, waiting.splice(0, KEYS_PER_CALL)));
  }
  await Promise.all(Array.from({ length: CALLS_AT_ONCE }, takeTurns));
  return outputs.flatMap((output) => output.split('\n').filter(Boolean)).map((line) => line.split(':'));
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
