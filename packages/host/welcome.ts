import type { Client } from '#api/request.ts';
import type { SchedulerApi } from '#api/scheduler.ts';
import { isRoot } from '#shared/settings.ts';
import { engineNotes } from './doctor-report.ts';

export interface Welcome {
  url: string;
  pageNotes: string[];
  tokenFile: string;
  logDir: string;
  scheduler: Client<SchedulerApi>;
}

const WITHOUT_ROOT =
  'Without root, Bursar cannot switch user: jobs run as you, and only the admin token may submit them.';

/** What `bursar up` prints once everything is ready. */
export async function welcome({ url, pageNotes, tokenFile, logDir, scheduler }: Welcome): Promise<string[]> {
  const { findings } = await scheduler('GET /v1/engine');
  return [
    `Bursar is running at ${url}`,
    ...pageNotes,
    `API reference: ${url}/docs`,
    `Admin token:   ${tokenFile}`,
    `Logs:          ${logDir}`,
    ...engineNotes(findings),
    ...(isRoot() ? [] : [WITHOUT_ROOT]),
  ];
}
