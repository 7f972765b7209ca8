import { randomUUID } from 'node:crypto';
import { basename, resolve } from 'node:path';
import type { Submission } from '#api/scheduler/jobs.ts';
import { readInput } from '../command.ts';
import { type Connection, loginFor } from '../connection.ts';
import { badInput } from '../exit.ts';
import { asText, hours, type Report } from '../print.ts';
import { readDirectives } from './sbatch.ts';

export interface SubmitOptions {
  user?: string;
  account?: string;
  wrap?: string;
  time?: string;
  gpus?: number;
  gpuModel?: string;
  cpus?: number;
  memory?: string;
  array?: string;
  name?: string;
  chdir?: string;
  env?: string[];
  dryRun?: boolean;
}

async function scriptOf(file: string | undefined, wrap: string | undefined): Promise<string> {
  if (wrap !== undefined && file === undefined) return `#!/bin/sh\n${wrap}\n`;
  if (wrap !== undefined || file === undefined) throw badInput('Give either a script or --wrap COMMAND.');
  const { decodeText } = await import('#shared/documents/text.ts');
  return decodeText(await readInput(file));
}

async function onlyBatchAccount(connection: Connection, user: string | undefined): Promise<string> {
  const params = { login: await loginFor(connection, user) };
  const { items } = await connection.call('GET /v1/users/{login}/budgets', { params });
  const names = items
    .filter(({ priority, refusal }) => priority === 'batch' && refusal?.code !== 'access_ended')
    .map(({ account }) => account);
  if (names.length === 1 && names[0]) return names[0];
  throw badInput(
    names.length > 0 ? `Choose an account with --account: ${names.join(', ')}.` : 'You have no account for batch jobs.',
  );
}

/** `NAME=VALUE`, or `NAME` to pass this shell's value on, which keeps a secret off the command line. */
function variable(setting: string): [string, string] {
  const [, name = '', given] = setting.match(/^([^=]*)(?:=(.*))?$/s) ?? [];
  const value = given ?? process.env[name];
  if (value === undefined) throw badInput(`--env ${name}: there is no such variable here.`);
  return [name, value];
}

export async function submit(
  connection: Connection,
  file: string | undefined,
  options: SubmitOptions,
): Promise<Report> {
  const script = await scriptOf(file, options.wrap);
  const { job: inScript, ignored } = readDirectives(script);
  for (const each of ignored) console.error(asText(`Not honoured, ${each}`));

  const { gpus, gpuModel, cpus, memory } = { ...inScript.resources, ...options };
  const workdir = options.chdir ?? inScript.workdir;
  const body: Submission = {
    user: options.user,
    account: options.account ?? inScript.account ?? (await onlyBatchAccount(connection, options.user)),
    script,
    name: options.name ?? inScript.name ?? (file && file !== '-' ? basename(file) : undefined),
    timeLimit: options.time ?? inScript.timeLimit,
    array: options.array ?? inScript.array,
    resources: { ...inScript.resources, gpus, gpuModel, cpus, memory },
    // As with sbatch, a job starts where it was submitted. From elsewhere that path would mean nothing.
    workdir: connection.isOnLoginNode ? resolve(workdir ?? '.') : workdir,
    env: options.env && Object.fromEntries(options.env.map(variable)),
  };
  const headers = { 'idempotency-key': randomUUID() };
  const job = await connection.call('POST /v1/jobs', { body, headers, query: { dryRun: options.dryRun } });
  const outcome = options.dryRun ? 'It would be accepted' : `Submitted job ${job.id}`;
  return { data: job, lines: [`${outcome} in ${job.account}, holding ${hours(job.heldSeconds)} of its budget.`] };
}
