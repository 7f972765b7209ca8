import type { Job } from '../tables.ts';
import type { Identity } from './identity.ts';

/** The usual basics, then what the job was given, then what Bursar tells it about itself. */
export function environmentOf(
  job: Job,
  { login, home }: Identity,
  given: Record<string, string> | null,
): Record<string, string> {
  return {
    HOME: home,
    USER: login,
    LOGNAME: login,
    SHELL: '/bin/bash',
    PATH: '/usr/local/bin:/usr/bin:/bin',
    LANG: 'C.UTF-8',
    ...given,
    BURSAR_JOB_ID: job.id,
    BURSAR_ACCOUNT: job.account,
    BURSAR_RESTART_COUNT: String(Math.max(0, job.runCount - 1)),
  };
}
