import { ifGiven } from '#policy/fields.ts';
import type { Cluster } from '../cluster.ts';
import { isOwnQos, RESERVATION_PREFIX, ROOT_ACCOUNT } from '../names.ts';
import { type Row, recordsOf, rowsOf, tool } from '../tools.ts';
import { readHostList, readSeconds, readTres, toMinutes, writeInstant, writeTres } from '../units.ts';
import { actualOutages } from './calendar.ts';
import { type Entry, memberName, type Settings, writeCount, writeList } from './entries.ts';
import type { Counter } from './hours.ts';
import { UNSET_QOS } from './qos.ts';

/** What Slurm holds now. */
export interface Actual {
  /** All that is Bursar's, parents first. */
  entries: Entry[];
  foreignAccounts: Set<string>;
}

const LIST_TIMEOUT_MS = 120_000;
/** For a question that a request is waiting on. */
const IMPATIENT_MS = 2000;
const QOS_FIELDS = ['Name', ...Object.keys(UNSET_QOS)];
const ASSOCIATION_FIELDS = [
  'Account',
  'User',
  'ParentName',
  'Fairshare',
  'QOS',
  'DefaultQOS',
  'GrpJobs',
  'GrpSubmitJobs',
  'GrpTRESMins',
] as const;
const SHARE_FIELDS = ['Account', 'User', 'GrpTRESMins', 'GrpTRESRaw', 'TRESRunMins'] as const;

function inFixedForm(key: string, value: string): string {
  if (key.includes('TRES')) return writeTres(readTres(value));
  if (key === 'MaxWall') return writeCount(ifGiven(readSeconds(value), toMinutes));
  return writeList(value.split(','));
}

const settingsOf = (row: Settings): Settings =>
  Object.fromEntries(Object.entries(row).map(([key, value]) => [key, inFixedForm(key, value)]));

export const parseQos = (output: string): Entry[] =>
  rowsOf(QOS_FIELDS, output).flatMap(({ Name: name = '', ...row }) =>
    isOwnQos(name) ? { kind: 'qos', name, settings: settingsOf(row) } : [],
  );

export function parseAssociations(output: string): Actual {
  const rows = rowsOf(ASSOCIATION_FIELDS, output);
  const accounts = rows.filter(({ User }) => User === '');
  const children = Map.groupBy(accounts, ({ ParentName }) => ParentName);
  const own = accounts.filter(({ Account }) => Account === ROOT_ACCOUNT);
  for (const { Account } of own) own.push(...(children.get(Account) ?? []));
  const ownNames = new Set(own.map(({ Account }) => Account));
  const members = rows.filter(({ Account, User }) => User !== '' && ownNames.has(Account));
  return {
    entries: [
      ...own.map(
        ({ Account, User: _, ParentName, ...row }): Entry => ({
          kind: 'account',
          name: Account,
          settings: { Parent: ParentName, ...settingsOf(row) },
        }),
      ),
      ...members.map(
        ({ Account, User, GrpJobs, GrpSubmitJobs }): Entry => ({
          kind: 'member',
          name: memberName(User, Account),
          settings: { GrpJobs, GrpSubmitJobs },
        }),
      ),
    ],
    foreignAccounts: new Set(accounts.map(({ Account }) => Account).filter((name) => !ownNames.has(name))),
  };
}

const parseReservations = (output: string): Entry[] =>
  recordsOf(output).flatMap(({ ReservationName: name = '', EndTime, Nodes = '', Accounts = '', Users = '' }) => {
    if (!name.startsWith(RESERVATION_PREFIX)) return [];
    const settings = { EndTime: writeInstant(Number(EndTime) * 1000), Nodes: writeList(readHostList(Nodes)) };
    return { kind: 'reservation', name, settings: { ...settings, Accounts, Users } };
  });

export const list = (what: string, fields: readonly string[], ...conditions: string[]): Promise<string> =>
  tool('sacctmgr', ['--noheader', '--parsable2', 'list', what, ...conditions, `format=${fields.join(',')}`], {
    timeoutMs: LIST_TIMEOUT_MS,
  });

export async function readActual(cluster: Cluster): Promise<Actual> {
  const [qos, associations, reservations] = await Promise.all([
    list('qos', QOS_FIELDS),
    // Inherited limits are slow to work out, and would hide what an account lacks itself.
    list('associations', ASSOCIATION_FIELDS, `cluster=${cluster.name}`, 'woplimits'),
    tool('scontrol', ['--oneliner', 'show', 'reservation']),
  ]);
  const { entries, foreignAccounts } = parseAssociations(associations);
  return {
    entries: [...parseQos(qos), ...entries, ...parseReservations(reservations), ...actualOutages(cluster.nodes)],
    foreignAccounts,
  };
}

async function shares(timeoutMs?: number): Promise<Row<(typeof SHARE_FIELDS)[number]>[]> {
  const output = await tool('sshare', ['--noheader', '--parsable2', `--format=${SHARE_FIELDS}`], { timeoutMs });
  return rowsOf(SHARE_FIELDS, output).filter(({ User }) => User === '');
}

/** Each account's counter, from slurmctld's memory. */
export async function readCounters(): Promise<Map<string, Counter>> {
  const counters = new Map<string, Counter>();
  for (const { Account, GrpTRESMins, GrpTRESRaw, TRESRunMins } of await shares()) {
    const [used, running] = [readTres(GrpTRESRaw), readTres(TRESRunMins)];
    const sums = Object.entries(used).map(([name, minutes = 0]) => [name, minutes + (running[name] ?? 0)]);
    counters.set(Account.trim(), {
      limit: writeTres(readTres(GrpTRESMins)),
      committed: Object.fromEntries(sums),
      usedMinutes: used.billing ?? 0,
    });
  }
  return counters;
}

/** Asks slurmctld, which answers in milliseconds and shows the tree by indenting it. */
export async function readForeignAccounts(): Promise<string[]> {
  let ownDepth = Infinity;
  return (await shares(IMPATIENT_MS)).flatMap(({ Account }) => {
    const name = Account.trimStart();
    const depth = Account.length - name.length;
    if (depth > ownDepth) return [];
    ownDepth = name === ROOT_ACCOUNT ? depth : Infinity;
    return name === ROOT_ACCOUNT ? [] : name;
  });
}
