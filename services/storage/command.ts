import { execFile } from 'node:child_process';

const TIMEOUT_MS = 600_000;
const PATH = `${process.env.PATH}:/usr/local/sbin:/usr/sbin:/sbin`;

export interface Command {
  argv: [string, ...string[]];
  input?: string;
  cwd?: string;
}

/** Runs a program and returns what it printed. If it fails, the error says what it complained of. */
export type Run = (command: Command) => Promise<string>;

export const run: Run = ({ argv: [program, ...args], input = '', cwd }) =>
  new Promise((resolve, reject) => {
    const options = { cwd, env: { PATH, LC_ALL: 'C' }, timeout: TIMEOUT_MS, maxBuffer: 1 << 28 };
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const cause =
        error.code === 'ENOENT' ? 'it is not installed' : stderr.trim().slice(0, 500) || `status ${error.code}`;
      reject(new Error(`${program} failed: ${cause}`));
    });
    child.stdin?.on('error', () => {}).end(input);
  });

export const asLines = (lines: string[]): string => lines.map((line) => `${line}\n`).join('');

/** Output as rows of whitespace-separated fields. */
export const asRows = (output: string): string[][] => output.split('\n').map((line) => line.trim().split(/\s+/));
