import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { errorCode, errorMessage } from '#shared/problem.ts';

const TIMEOUT_MS = 600_000;
const PATH = `${process.env.PATH}:/usr/local/sbin:/usr/sbin:/sbin`;

export interface Command {
  argv: [string, ...string[]];
  input?: string;
  cwd?: string;
  /** The program gets these as its descriptors 3 and up. */
  descriptors?: number[];
}

/** Runs a program and returns what it printed. If it fails, the error says what it complained of. */
export type Run = (command: Command) => Promise<string>;

export const run: Run = async ({ argv: [program, ...args], input = '', cwd, descriptors = [] }) => {
  const child = spawn(program, args, {
    cwd,
    env: { PATH, LC_ALL: 'C' },
    stdio: ['pipe', 'pipe', 'pipe', ...descriptors],
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }) as ChildProcessWithoutNullStreams;
  const failed = (cause: string): Error => new Error(`${program} failed: ${cause}`);
  child.stdin.on('error', () => {}).end(input);
  const [[code], stdout, stderr] = await Promise.all([
    once(child, 'close'),
    text(child.stdout),
    text(child.stderr),
  ]).catch((error) => {
    throw failed(errorCode(error) === 'ENOENT' ? 'it is not installed' : errorMessage(error));
  });
  if (code !== 0) throw failed(stderr.trim().slice(0, 500) || `status ${code}`);
  return stdout;
};

export const asLines = (lines: string[]): string => lines.map((line) => `${line}\n`).join('');

/** Output as rows of whitespace-separated fields. */
export const asRows = (output: string): string[][] => output.split('\n').map((line) => line.trim().split(/\s+/));
