import { spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { asUser, SYSTEM_PATH } from './as-user.ts';
import { type Identity, outputPath } from './identity.ts';

/** Long enough for a large file over a slow line. */
const TIMEOUT_MS = 30 * 60_000;

/** Reads a job's output as its owner, who could have swapped the file for a link to anything. */
export function readOutputAs(
  identity: Identity,
  jobId: string,
  offsetBytes: number,
  path: string = outputPath(identity, jobId),
): Readable {
  const read = ['dd', `if=${path}`, `skip=${offsetBytes}`, 'iflag=nofollow,nonblock,skip_bytes', 'bs=64k'];
  const [program, ...args] = asUser(identity, read);
  const child = spawn(program, args, {
    stdio: ['ignore', 'pipe', 'ignore'],
    env: { PATH: SYSTEM_PATH },
  });
  child.on('error', (error) => child.stdout.destroy(error));
  // An error, so that a download that was cut short does not look whole.
  const timer = setTimeout(() => child.stdout.destroy(new Error('Reading the output took too long.')), TIMEOUT_MS);
  return child.stdout.on('close', () => {
    clearTimeout(timer);
    child.kill('SIGKILL');
  });
}
