import { spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { asUser, SYSTEM_PATH } from './as-user.ts';
import { type Identity, outputPath } from './identity.ts';

/** Long enough for a large file over a slow line. */
const TIMEOUT_MS = 30 * 60_000;

/** In bytes: how many to skip, and how many to keep of the end. */
export interface OutputPart {
  offset?: number;
  tail?: number;
}

/** `tail` itself would follow a link, and wait for ever on a FIFO. */
const READ = `skip=$2
if [ "$3" ]; then size=$(stat -c %s -- "$1") && skip=$((size - $3 > skip ? size - $3 : skip)); fi
exec dd if="$1" skip="$skip" iflag=nofollow,nonblock,skip_bytes bs=64k`;

/** Reads a job's output as its owner, who could have swapped the file for a link to anything. */
export function readOutputAs(
  identity: Identity,
  jobId: string,
  { offset = 0, tail }: OutputPart,
  path: string = outputPath(identity, jobId),
): Readable {
  const [program, ...args] = asUser(identity, ['sh', '-c', READ, 'sh', path, String(offset), String(tail ?? '')]);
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
