import type { Api } from '#api/api.ts';
import type { AnswerOf } from '#api/operation.ts';
import { type Connection, loginFor } from '../connection.ts';
import { hours, type Report, size, table, when } from '../print.ts';

type Answer<Key extends keyof Api> = AnswerOf<Api[Key]>;

function storageLines(directories: Answer<'GET /v1/users/{login}/storage'>['items'] | null): string[] {
  if (!directories) return ['Storage: not known right now.'];
  return directories
    .filter(({ area }) => area === 'home' || area === 'scratch')
    .map(({ area, path, quotaBytes, usedBytes }) => {
      const label = `${area === 'home' ? 'Home' : 'Scratch'} ${path}`;
      if (usedBytes === null) return label;
      if (quotaBytes === null) return `${label}: ${size(usedBytes)} used`;
      return `${label}: ${size(Math.max(0, quotaBytes - usedBytes))} free of ${size(quotaBytes)}`;
    });
}

function scratchLines(scratch: Answer<'GET /v1/users/{login}/scratch'> | null): string[] {
  if (!scratch?.tonight || !scratch.nextSweepAt) return [];
  const { deletedFiles, freedBytes } = scratch.tonight;
  const sweep = `The sweep at ${when(scratch.nextSweepAt)}`;
  if (deletedFiles === 0) return [`${sweep} takes nothing from your scratch.`];
  return [`${sweep} takes ${deletedFiles} files (${size(freedBytes)}) from your scratch. "bursar scratch" lists them.`];
}

/** The login banner. Storage being down costs only its own lines. */
export async function status(connection: Connection, user: string | undefined): Promise<Report> {
  const { call } = connection;
  const params = { login: await loginFor(connection, user) };
  const [{ items: budgets }, storage, scratch] = await Promise.all([
    call('GET /v1/users/{login}/budgets', { params }),
    call('GET /v1/users/{login}/storage', { params }).then(
      ({ items }) => items,
      () => null,
    ),
    call('GET /v1/users/{login}/scratch', { params }).catch(() => null),
  ]);
  const refusals = new Set(budgets.flatMap(({ refusal }) => refusal?.detail ?? []));
  const accounts = table(
    budgets,
    {
      Account: ({ account }) => account,
      Team: ({ team }) => team,
      Left: ({ remainingSeconds }) => hours(remainingSeconds),
      Held: ({ heldSeconds }) => hours(heldSeconds),
      Of: ({ grantedSeconds }) => hours(grantedSeconds),
      'Access ends': ({ accessEndsAt }) => when(accessEndsAt, 'never'),
    },
    `${params.login} is in no course.`,
  );
  return {
    data: { login: params.login, budgets, storage, scratch },
    lines: [...accounts, ...refusals, '', ...storageLines(storage), ...scratchLines(scratch)],
  };
}

export async function scratchTonight(connection: Connection, user: string | undefined): Promise<Report> {
  const params = { login: await loginFor(connection, user) };
  const scratch = await connection.call('GET /v1/users/{login}/scratch', { params });
  if (!scratch.nextSweepAt) return { data: scratch, lines: ['Your scratch is not swept.'] };
  if (!scratch.tonight) return { data: scratch, lines: ['Your scratch is being measured. Try again in a moment.'] };
  const { paths, pathsComplete, deletedFiles } = scratch.tonight;
  const heading = `At ${when(scratch.nextSweepAt)}, ${deletedFiles} files go from ${scratch.path} (as of ${when(scratch.measuredAt)}).`;
  return { data: scratch, lines: [heading, ...paths, ...(pathsComplete ? [] : ['…and more.'])] };
}
