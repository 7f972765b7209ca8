import type { Job } from '../tables.ts';
import type { Identity } from './identity.ts';

/** What is known only once a run begins. */
export interface RunFacts {
  endsAtMs: number;
  port: number | undefined;
  visibleGpus: string;
}

const runVariables = ({ endsAtMs, port, visibleGpus }: RunFacts): Record<string, string> => ({
  BURSAR_END_TIME: String(Math.floor(endsAtMs / 1000)),
  CUDA_VISIBLE_DEVICES: visibleGpus,
  ...(port !== undefined && { BURSAR_PORT: String(port) }),
});

/** The usual basics, then what the job was given, then what Bursar tells it about itself. */
export function environmentOf(
  job: Job,
  { login, home }: Identity,
  given: Record<string, string> | null,
  run?: RunFacts,
): Record<string, string> {
  return {
    HOME: home,
    USER: login,
    LOGNAME: login,
    SHELL: '/bin/bash',
    PATH: '/usr/local/bin:/usr/bin:/bin',
    LANG: 'C.UTF-8',
    // Numerical libraries would otherwise start a thread for every core of the host.
    OMP_NUM_THREADS: String(job.resources.cpus),
    ...given,
    BURSAR_JOB_ID: job.id,
    BURSAR_ACCOUNT: job.account,
    BURSAR_RESTART_COUNT: String(Math.max(0, job.runCount - 1)),
    ...(job.task !== null && { BURSAR_ARRAY_JOB_ID: String(job.number), BURSAR_ARRAY_TASK_ID: String(job.task) }),
    ...(run && runVariables(run)),
  };
}
