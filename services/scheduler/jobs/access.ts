import type { Caller } from '#shared/http/caller.ts';
import type { Job } from '../tables.ts';

type Owned = Pick<Job, 'priority' | 'courseId' | 'endedAt'> & { login: string };

/** May change the job, and read its command and output. */
export const owns = ({ role, login }: Caller, job: Owned): boolean => role === 'admin' || login === job.login;

/** Started it, or could have: may also reach its endpoint, and keeps it from being dropped. */
export const drives = (caller: Caller, job: Owned): boolean =>
  owns(caller, job) || (caller.role === 'spawner' && job.priority === 'interactive');

/** May cancel the job, and see its name and how it ended. */
export const oversees = (caller: Caller, job: Owned): boolean =>
  drives(caller, job) || caller.taOf.some(({ id }) => id === job.courseId);

/** Every user sees the queue, but not what others ran before. */
export const maySee = (caller: Caller, job: Owned): boolean =>
  oversees(caller, job) || (caller.role === 'user' && job.endedAt === null);

/** Why a job was cancelled. The audit log names the person, since erasing them must not leave their login here. */
export function cancelledBy(caller: Caller, job: Owned, reason: string | null): string {
  const asUser = caller.login === job.login ? 'its owner' : 'a TA';
  const who = caller.role === 'user' ? asUser : caller.role === 'admin' ? 'an admin' : 'the spawner';
  return `Cancelled by ${who}${reason ? `: ${reason}` : '.'}`;
}
