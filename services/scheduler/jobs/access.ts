import type { Caller } from '#shared/http/caller.ts';
import type { Job } from '../tables.ts';

type Owned = Pick<Job, 'priority' | 'courseId'> & { login: string };

export const owns = ({ role, login }: Caller, job: Owned): boolean => role === 'admin' || login === job.login;

/** A spawner deals in sessions alone. Users see the whole queue. */
export const maySee = ({ role }: Caller, job: Pick<Job, 'priority'>): boolean =>
  role !== 'spawner' || job.priority === 'interactive';

export function mayCancel(caller: Caller, job: Owned): boolean {
  if (caller.role === 'spawner') return maySee(caller, job);
  return owns(caller, job) || caller.taOf.some(({ id }) => id === job.courseId);
}
