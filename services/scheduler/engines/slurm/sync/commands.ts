import { asArguments, inLists } from '../tools.ts';
import { readTres, writeInstant } from '../units.ts';
import { branchesToRemove } from './branches.ts';
import { startOf } from './calendar.ts';
import type { Change } from './diff.ts';
import { memberOf, type Settings } from './entries.ts';

/** A tool with its arguments, or the text of a file for `sacctmgr load`. */
export type Command = { program: 'sacctmgr' | 'scontrol'; args: string[] } | { load: string };

/** What becomes of the users whose default account is removed. */
export interface Defaults {
  /** The new default, by login. */
  replaced: Map<string, string>;
  /** The default of each who will have no account left. */
  last: Map<string, string>;
}

/** `load` begins by reading the whole database, so this many additions are quicker one by one. */
const FEW = 2;

const sacctmgr = (...args: string[]): Command => ({ program: 'sacctmgr', args: ['--immediate', ...args] });
const scontrol = (...args: string[]): Command => ({ program: 'scontrol', args });

/** To sacctmgr, -1 unsets a number, and a list of resources only overrides those that it names. */
function written(key: string, value: string, was = ''): string {
  if (!key.includes('TRES')) return value || (key === 'Preempt' ? '' : '-1');
  const wanted = readTres(value);
  const dropped = Object.keys(readTres(was)).filter((name) => !(name in wanted));
  return [value, ...dropped.map((name) => `${name}=-1`)].filter(Boolean).join(',');
}

export function assignments({ action, settings, was }: Change): string[] {
  const pairs = Object.entries(settings).filter(([, value]) => value || action === 'change');
  return pairs.map(([key, value]) => `${key}=${written(key, value, was[key])}`);
}

/** One call for all the changes that set the same. */
function alike(changes: Change[], command: (changes: Change[], set: string[]) => Command[]): Command[] {
  const groups = Map.groupBy(changes, (change) => assignments(change).join(' '));
  return [...groups].flatMap(([set, group]) => command(group, set.split(' ')));
}

const namesOf = (changes: Change[]): string[] => inLists(changes.map(({ name }) => name));

/** All additions in one file, since each call of sacctmgr costs as much as hundreds of lines. */
function loadFile(cluster: string, accounts: Change[], members: Change[]): string {
  const quoted = (settings: Settings): string =>
    Object.entries(settings)
      .map(([key, value]) => (value ? `:${key}='${value}'` : ''))
      .join('');
  const lines = [
    ...accounts.map(({ name, settings: { Parent, ...rest } }) => [Parent, `Account - '${name}'${quoted(rest)}`]),
    ...members.map(({ name }) => [memberOf(name).account, `User - '${memberOf(name).login}'`]),
  ];
  const body = lines.flatMap(([parent, line], index) =>
    parent === lines[index - 1]?.[0] ? [line] : [`Parent - '${parent}'`, line],
  );
  return [`Cluster - '${cluster}'`, ...body, ''].join('\n');
}

function additions(cluster: string, accounts: Change[], members: Change[]): Command[] {
  if (accounts.length + members.length > FEW) return [{ load: loadFile(cluster, accounts, members) }];
  const here = `cluster=${cluster}`;
  return [
    ...accounts.map((change) => sacctmgr('add', 'account', `name=${change.name}`, here, ...assignments(change))),
    ...members
      .map(({ name }) => memberOf(name))
      .map(({ login, account }) => sacctmgr('add', 'user', `name=${login}`, `account=${account}`, here)),
  ];
}

/** Conditions that name exactly these members. */
function memberConditions(members: Change[]): string[][] {
  const memberships = members.map(({ name }) => memberOf(name));
  return [...Map.groupBy(memberships, ({ account }) => account)].flatMap(([account, group]) =>
    inLists(group.map(({ login }) => login)).map((logins) => [`name=${logins}`, `account=${account}`]),
  );
}

function removals(changes: Change[], { replaced, last }: Defaults, here: string): Command[] {
  const users = (verb: string, logins: string[], ...rest: string[]): Command[] =>
    inLists(logins).map((names) => sacctmgr(verb, 'user', 'where', `name=${names}`, here, ...rest));
  const branches = branchesToRemove(changes);
  const tops = (kind: Change['kind']): Change[] => branches.map(({ top }) => top).filter((top) => top.kind === kind);
  const isLast = ({ name }: Change): boolean => last.get(memberOf(name).login) === memberOf(name).account;
  const lastOnes = new Set(
    tops('member')
      .filter(isLast)
      .map(({ name }) => memberOf(name).login),
  );
  // A user's default goes after all their other accounts, or with them.
  const early = tops('member').filter(({ name }) => !lastOnes.has(memberOf(name).login));
  // An account's record outlasts its place in the tree. A course's plain name may be in use on another cluster.
  const records = branches
    .flatMap(({ all }) => all)
    .filter(({ kind, name }) => kind === 'account' && name.includes('.'));
  return [
    ...[...Map.groupBy(replaced.keys(), (login) => replaced.get(login))].flatMap(([account, logins]) =>
      users('modify', logins, 'set', `DefaultAccount=${account}`),
    ),
    ...memberConditions(early).map((who) => sacctmgr('delete', 'user', 'where', ...who, here)),
    ...users('delete', [...lastOnes]),
    ...namesOf(tops('account')).map((names) => sacctmgr('delete', 'account', 'where', `name=${names}`, here)),
    ...namesOf(records).map((names) => sacctmgr('delete', 'account', 'where', `name=${names}`)),
  ];
}

export const userRemovals = (logins: string[]): Command[] =>
  inLists(logins).map((names) => sacctmgr('delete', 'user', 'where', `name=${names}`));

export const usageResets = (accounts: string[], cluster: string): Command[] =>
  inLists(accounts).map((names) =>
    sacctmgr('modify', 'account', 'where', `name=${names}`, `cluster=${cluster}`, 'set', 'RawUsage=0'),
  );

function createReservation({ name, settings }: Change, nowMs: number): Command {
  const flags = settings.Accounts ? 'MAGNETIC,FLEX,OVERLAP,IGNORE_JOBS' : 'MAINT,IGNORE_JOBS';
  const StartTime = startOf(name) > nowMs ? writeInstant(startOf(name)) : 'now';
  return scontrol('create', 'reservation', ...asArguments({ ReservationName: name, StartTime, ...settings, flags }));
}

/** One in which a job runs cannot be deleted, but ending it frees its nodes. */
function removeReservation({ name }: Change, nowMs: number): Command[] {
  const which = `ReservationName=${name}`;
  return [...(startOf(name) > nowMs ? [] : [scontrol('update', which, 'EndTime=now')]), scontrol('delete', which)];
}

/**
 * The calls that make these changes, in an order in which any prefix is safe: what is named exists first, limits come
 * with their accounts, and removals are last.
 */
export function commandsFor(changes: Change[], cluster: string, defaults: Defaults, nowMs: number): Command[] {
  const groups = Map.groupBy(changes, ({ action, kind }) => `${action} ${kind}`);
  const to = (action: Change['action'], kind: Change['kind']): Change[] => groups.get(`${action} ${kind}`) ?? [];
  const here = `cluster=${cluster}`;

  return [
    ...[...to('add', 'node'), ...to('change', 'node')].map(({ name, settings, was }) =>
      scontrol('update', `NodeName=${name}`, ...asArguments({ ...was, ...settings })),
    ),
    ...to('remove', 'node').map(({ name }) => scontrol('update', `NodeName=${name}`, 'State=RESUME')),
    ...to('add', 'qos').map((change) => sacctmgr('add', 'qos', change.name, ...assignments(change))),
    ...to('change', 'qos').map((change) => sacctmgr('modify', 'qos', change.name, 'set', ...assignments(change))),
    ...additions(cluster, to('add', 'account'), to('add', 'member')),
    ...alike(to('change', 'account'), (group, set) =>
      namesOf(group).map((names) => sacctmgr('modify', 'account', 'where', `name=${names}`, here, 'set', ...set)),
    ),
    ...alike(to('change', 'member'), (group, set) =>
      memberConditions(group).map((who) => sacctmgr('modify', 'user', 'where', ...who, here, 'set', ...set)),
    ),
    ...to('remove', 'reservation').flatMap((change) => removeReservation(change, nowMs)),
    ...to('change', 'reservation').map(({ name, settings }) =>
      scontrol('update', `ReservationName=${name}`, ...asArguments(settings)),
    ),
    ...to('add', 'reservation').map((change) => createReservation(change, nowMs)),
    ...removals(changes, defaults, here),
    ...namesOf(to('remove', 'qos')).map((names) => sacctmgr('delete', 'qos', 'where', `name=${names}`)),
  ];
}
