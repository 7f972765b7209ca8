import { readFile } from 'node:fs/promises';
import type { AccountsApi } from '#api/accounts.ts';
import type { Client } from '#api/request.ts';
import type { CourseDefinition } from '#policy/course.ts';
import { readSite, type SiteDocument } from '#policy/site.ts';
import { parseDocument } from '#shared/documents/parse.ts';
import { shippedFile } from '#shared/package-root.ts';
import { shellQuoted } from '#shared/shell.ts';

export async function loadExampleCourse(accounts: Client<AccountsApi>): Promise<void> {
  const body = parseDocument(await readFile(shippedFile('examples/first-course.yaml')), 'yaml') as CourseDefinition;
  await accounts('POST /v1/courses', { body });
}

/** Commands to paste that show a budget, a job and a preemption in the example course. */
export function exampleTour(url: string, tokenFile: string, site: SiteDocument): string {
  const cpus = [...readSite(site).pools.values()][0]?.nodes[0]?.cpus;
  const submit = (job: object): string => `api /v1/jobs -d '${JSON.stringify(job)}'`;
  return `
Try the example course from another terminal:

  api() { curl -sS -w '\\n' -H "Authorization: Bearer $(cat ${shellQuoted(tokenFile)})" "${url}$@"; }
  # A student's budgets:
  api /v1/users/demo-ada/budgets
  # Her batch job takes every core:
  ${submit({ user: 'demo-ada', account: 'demo_jobs', command: ['sleep', '120'], resources: { cpus } })}
  # Another student's notebook preempts it:
  sleep 1; ${submit({ user: 'demo-bob', account: 'demo_jupyter', command: ['sleep', '2'] })}
  # Her first run was preempted and charged, and her second is under way:
  sleep 4; api '/v1/jobs?user=demo-ada&limit=1'
`;
}
