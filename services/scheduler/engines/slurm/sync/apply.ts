import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { distinct } from '#shared/collections.ts';
import { errorMessage } from '#shared/problem.ts';
import { inLists, rowsOf, tool } from '../tools.ts';
import { list } from './actual.ts';
import { type Command, commandsFor, type Defaults, usageResets, userRemovals } from './commands.ts';
import type { Change } from './diff.ts';
import { memberName, memberOf } from './entries.ts';

const WRITE_TIMEOUT_MS = 900_000;
const USER_FIELDS = ['User', 'DefaultAccount', 'Account'] as const;

async function execute(command: Command): Promise<void> {
  const options = { timeoutMs: WRITE_TIMEOUT_MS };
  if ('args' in command) return void (await tool(command.program, command.args, options));
  await using dir = await mkdtempDisposable(join(tmpdir(), 'bursar-slurm-'));
  const file = join(dir.path, 'load');
  await writeFile(file, command.load);
  await tool('sacctmgr', ['--immediate', 'load', `file=${file}`], options);
}

/** Slurm takes away a user's default account only if it is their last. */
async function readDefaults(changes: Change[], cluster: string): Promise<Defaults> {
  const members = (action: Change['action']): string[] =>
    changes.filter((change) => change.kind === 'member' && change.action === action).map(({ name }) => name);
  const leaving = new Set(members('remove'));
  const joining = new Map(members('add').map((name) => [memberOf(name).login, memberOf(name).account]));
  const defaults: Defaults = { replaced: new Map(), last: new Map() };
  for (const logins of inLists(distinct([...leaving].map((name) => memberOf(name).login)))) {
    const output = await list('user', USER_FIELDS, 'withassoc', `name=${logins}`, `cluster=${cluster}`);
    for (const [login, rows] of Map.groupBy(rowsOf(USER_FIELDS, output), ({ User }) => User)) {
      const stays = (account: string): boolean => !leaving.has(memberName(login, account));
      const other = rows.map(({ Account }) => Account).find(stays) ?? joining.get(login);
      const current = rows[0]?.DefaultAccount ?? '';
      if (other === undefined) defaults.last.set(login, current);
      else if (!stays(current)) defaults.replaced.set(login, other);
    }
  }
  return defaults;
}

/** Removing an account leaves its members' records, even where they are in no other account on any cluster. */
async function findEmptyUsers(logins: string[]): Promise<string[]> {
  const empty: string[] = [];
  for (const names of inLists(logins)) {
    const rows = rowsOf(USER_FIELDS, await list('user', USER_FIELDS, 'withassoc', `name=${names}`));
    empty.push(...rows.filter(({ Account }) => Account === '').map(({ User }) => User));
  }
  return empty;
}

export async function resetUsage(accounts: string[], cluster: string): Promise<void> {
  for (const command of usageResets(accounts, cluster)) await execute(command);
}

/** Makes as many of the changes as Slurm accepts, and gives its complaints. Reading back tells what really happened. */
export async function applyChanges(changes: Change[], cluster: string): Promise<string[]> {
  const complaints: string[] = [];
  async function attempt(commands: Command[]): Promise<void> {
    for (const command of commands) await execute(command).catch((error) => complaints.push(errorMessage(error)));
  }
  const defaults = await readDefaults(changes, cluster);
  await attempt(commandsFor(changes, cluster, defaults, Date.now()));
  await attempt(userRemovals(await findEmptyUsers([...defaults.last.keys()])));
  return complaints;
}
