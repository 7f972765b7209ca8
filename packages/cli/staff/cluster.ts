import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from 'commander';
import type { NodeView } from '#api/scheduler/nodes.ts';
import type { SweepRecordView } from '#api/storage/sweeps.ts';
import { callsApi, type WriteOptions, writing } from '../command.ts';
import { allOf, type Connection } from '../connection.ts';
import { EXIT } from '../exit.ts';
import { listing, progress, type Report, size, table, when } from '../print.ts';

const POLL_MS = 250;

const nodeListing = (nodes: NodeView[]): Report =>
  listing(nodes, {
    Node: ({ name }) => name,
    Pool: ({ pool }) => pool,
    State: ({ state }) => state,
    Jobs: ({ runningJobs }) => runningJobs,
    Cores: ({ used, total }) => `${used.cpus}/${total.cpus}`,
    Memory: ({ used, total }) => `${size(used.memoryBytes)}/${size(total.memoryBytes)}`,
    GPUs: ({ used, total, gpuModel }) => `${used.gpus}/${total.gpus} ${gpuModel ?? ''}`,
    Reason: ({ reason }) => reason,
  });

const NODE_CHANGES = [
  ['drain', 'start nothing more on a node'],
  ['fail', 'declare a node failed: its runs are free, and batch jobs are requeued'],
  ['resume', 'put a node back in service'],
] as const;

function addNodeCommands(nodes: Command): void {
  callsApi(
    nodes.command('list', { isDefault: true }).description('list the nodes and what is in use'),
    async ({ call }) => nodeListing(await allOf((query) => call('GET /v1/nodes', { query }))),
  );
  for (const [verb, description] of NODE_CHANGES) {
    callsApi(
      nodes
        .command(`${verb} <name>`)
        .description(description)
        .option('--reason <text>', 'why, for users and the audit log'),
      async ({ call }, name: string, { reason }: WriteOptions) => {
        const node = await call(`POST /v1/nodes/{name}/${verb}`, { params: { name }, query: { reason } });
        return { ...nodeListing([node]), data: node };
      },
    );
  }
}

async function sweepNow({ call }: Connection, { dryRun, reason }: WriteOptions): Promise<Report> {
  let sweep = await call('POST /v1/storage/sweeps', { query: { dryRun, reason } });
  const params = { id: sweep.id };
  while (sweep.state === 'running') {
    progress(`Sweeping: ${sweep.usersDone} of ${sweep.users} users, ${sweep.deletedFiles} files`);
    await delay(POLL_MS);
    sweep = await call('GET /v1/storage/sweeps/{id}', { params });
  }
  const records = await allOf((query) => call('GET /v1/storage/sweeps/{id}/users', { params, query }));
  const notable = records.filter(({ deletedFiles, problem }) => deletedFiles > 0 || problem);
  const columns: Record<string, (record: SweepRecordView) => string | number | null> = {
    User: ({ user }) => user,
    Had: ({ usedBytes }) => size(usedBytes),
    Files: ({ deletedFiles }) => deletedFiles,
    Freed: ({ freedBytes }) => size(freedBytes),
    Problem: ({ problem }) => problem,
  };
  const outcome = sweep.error ?? `${sweep.deletedFiles} files and ${size(sweep.freedBytes)} from ${sweep.users} users.`;
  return {
    data: { ...sweep, records },
    lines: [...table(notable, columns, 'No file was old enough.'), `Sweep ${sweep.id} ${sweep.state}: ${outcome}`],
    exitCode: sweep.state === 'failed' || sweep.usersWithProblems > 0 ? EXIT.refused : EXIT.done,
  };
}

function addSweepCommands(sweep: Command): void {
  callsApi(writing(sweep.command('run').description('sweep now, and wait for the result')), sweepNow);
  callsApi(sweep.command('list').description('list the latest sweeps'), async ({ call }) =>
    listing((await call('GET /v1/storage/sweeps')).items, {
      Sweep: ({ id }) => id,
      Started: ({ startedAt }) => when(startedAt),
      State: ({ state, dryRun }) => (dryRun ? `${state} (preview)` : state),
      Files: ({ deletedFiles }) => deletedFiles,
      Freed: ({ freedBytes }) => size(freedBytes),
      Error: ({ error }) => error,
    }),
  );
}

function addEventCommands(events: Command): void {
  callsApi(
    events.command('list', { isDefault: true }).description('list events that are not delivered yet'),
    async ({ call }) =>
      listing((await call('GET /v1/events')).items, {
        Source: ({ source }) => source,
        Id: ({ id }) => id,
        To: ({ destination }) => destination,
        Since: ({ createdAt }) => when(createdAt),
        Error: ({ error }) => error,
      }),
  );
  callsApi(
    events.command('retry <source> <id>').description('retry a failed event now'),
    async ({ call }, source: string, id: string) => {
      await call('POST /v1/events/{source}/{id}/retry', { params: { source, id } });
      return { data: { retried: id }, lines: [`Retrying ${id}.`] };
    },
  );
}

export function addClusterCommands(program: Command): void {
  addNodeCommands(program.command('nodes').description('list, drain, fail and resume nodes'));
  addSweepCommands(program.command('sweep').description('sweep scratch, or preview a sweep'));
  addEventCommands(program.command('events').description('see and retry what is stuck between the services'));
}
