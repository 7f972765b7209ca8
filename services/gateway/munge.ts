import { execFile } from 'node:child_process';
import { MUNGE_PAYLOAD } from '#api/request.ts';
import { unauthenticated, unavailable } from '#shared/problem.ts';
import { setting } from '#shared/settings.ts';

const TIMEOUT_MS = 3000;
const CANNOT_REACH_DAEMON = 6;

/** The uid that a MUNGE credential vouches for. MUNGE refuses one that is old or has been used before. */
export async function uidOf(credential: string): Promise<number> {
  const socket = setting('MUNGE_SOCKET');
  if (!socket)
    throw unauthenticated(
      'This Bursar does not take MUNGE credentials. Use a token, or ask the admins to set BURSAR_MUNGE_SOCKET.',
    );
  return new Promise((resolve, reject) => {
    const args = [`--socket=${socket}`, '--numeric', '--keys=UID'];
    const child = execFile('unmunge', args, { timeout: TIMEOUT_MS }, (error, output) => {
      // The payload keeps a credential that was made for Slurm from being spent here.
      const [, uid, payload] = output.match(/^UID: +(\d+)\n\n(.*)$/s) ?? [];
      if (!error && payload === MUNGE_PAYLOAD) resolve(Number(uid));
      else if (error && (typeof error.code !== 'number' || error.code === CANNOT_REACH_DAEMON)) {
        reject(unavailable("MUNGE is not answering on Bursar's host."));
      } else reject(unauthenticated('This MUNGE credential is invalid, expired or used.'));
    });
    child.stdin?.on('error', () => {}).end(credential);
  });
}
