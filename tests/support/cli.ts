import { execFile } from 'node:child_process';
import { BURSAR } from './bursar.ts';

/** Runs a program to its end, and gives its exit code and output whether or not it failed. */
export function run([program, ...args], options = {}) {
  return new Promise((resolve) => {
    const child = execFile(program, args, { maxBuffer: Infinity, ...options }, (_error, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
    child.stdin.end();
  });
}

/** The `bursar` command with these settings and no others. */
export const cli =
  (settings, options = {}) =>
  (...args) =>
    run([...BURSAR, ...args], { env: { PATH: process.env.PATH, TZ: 'UTC', ...settings }, ...options });
