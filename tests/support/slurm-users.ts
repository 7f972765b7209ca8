import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chownSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { until } from './wait.ts';

/** Real logins on this host, under names that no other test run has. Slurm runs nothing for any other kind. */
export function hostUsers(homes) {
  const prefix = `s${randomBytes(3).toString('hex')}`;
  const logins = [];
  mkdirSync(homes, { recursive: true });

  function addOne() {
    const login = `${prefix}u${logins.length + 1}`;
    const home = join(homes, login);
    execFileSync('useradd', ['-M', '-N', '-l', '-d', home, '-s', '/bin/bash', login]);
    logins.push(login);
    mkdirSync(home, { mode: 0o700 });
    chownSync(home, Number(execFileSync('id', ['-u', login])), -1);
    return login;
  }

  return {
    add: (count) => Array.from({ length: count }, addOne),
    homeOf: (login) => join(homes, login),
    async remove() {
      // userdel refuses while a job's last process is still on its way out.
      for (const login of logins.splice(0)) {
        await until(`${login} is removed`, () => spawnSync('userdel', [login]).status === 0);
      }
    },
  };
}
