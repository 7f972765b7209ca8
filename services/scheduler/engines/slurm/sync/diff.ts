import type { Difference } from '#api/scheduler/engine.ts';
import { indexBy } from '#shared/collections.ts';
import { GATE_QOS, poolQos } from '../names.ts';
import { CLOSED } from './accounts.ts';
import type { Actual } from './actual.ts';
import { type Entry, memberName, memberOf, type Settings } from './entries.ts';

/** For a `change`, `settings` holds only what differs, and `was` what Slurm has. */
export interface Change extends Entry {
  action: Difference['action'];
  was: Settings;
}

/** What a job that is still in Slurm's queue depends on. */
export interface Use {
  login: string;
  account: string;
  qos: string;
}

const keyOf = ({ kind, name }: Pick<Entry, 'kind' | 'name'>): string => `${kind} ${name}`;

const parentOf = ({ kind, name, settings }: Entry): string | undefined =>
  kind === 'member' ? memberOf(name).account : (settings.Parent ?? settings.Accounts);

export function changeTo(wanted: Entry, was: Settings): Change[] {
  const differing = Object.entries(wanted.settings).filter(([key, value]) => (was[key] ?? '') !== value);
  return differing.length > 0 ? [{ ...wanted, action: 'change', settings: Object.fromEntries(differing), was }] : [];
}

/** The keys of all that these jobs need, the accounts above theirs included. */
function neededBy(uses: readonly Use[], existing: ReadonlyMap<string, Entry>): Set<string> {
  const needed = new Set<string>();
  for (const { login, account, qos } of uses) {
    needed.add(keyOf({ kind: 'qos', name: qos })).add(keyOf({ kind: 'member', name: memberName(login, account) }));
    for (let name: string | undefined = account; name;) {
      const key = keyOf({ kind: 'account', name });
      needed.add(key);
      name = existing.get(key)?.settings.Parent;
    }
  }
  return needed;
}

/** slurmctld would not start without a QOS that a partition names, so those are never removed. */
const isPermanent = ({ kind, name }: Entry): boolean =>
  kind === 'qos' && (name === GATE_QOS || name.startsWith(poolQos('')));

/** Slurm drops a reservation that is over by itself, and refuses to before the last job that began in it has ended. */
const isOver = ({ kind, settings }: Entry, nowMs: number): boolean =>
  kind === 'reservation' && Date.parse(`${settings.EndTime}Z`) <= nowMs;

/**
 * What would make Slurm as it is wanted. Both sides list parents first. What a job still needs stays until the job has
 * gone, and meanwhile its owner can submit nothing more there.
 */
export function diff(wanted: readonly Entry[], actual: Actual, uses: readonly Use[], nowMs: number): Change[] {
  const existing = indexBy(actual.entries, keyOf);
  const unreachable = new Set<string | undefined>();
  const changes: Change[] = [];
  const kept = new Set<string>();

  for (const entry of wanted) {
    const isTaken = entry.kind === 'account' && actual.foreignAccounts.has(entry.name);
    if (isTaken) changes.push({ ...entry, action: 'conflict', was: {} });
    if (isTaken || unreachable.has(parentOf(entry))) {
      if (entry.kind === 'account') unreachable.add(entry.name);
      continue;
    }
    kept.add(keyOf(entry));
    const was = existing.get(keyOf(entry))?.settings;
    changes.push(...(was ? changeTo(entry, was) : [{ ...entry, action: 'add' as const, was: {} }]));
  }

  const needed = neededBy(uses, existing);
  // An account's default QOS cannot be removed before the account is.
  const stillNamed = [...needed].flatMap((key) => existing.get(key)?.settings.DefaultQOS ?? []);
  for (const name of stillNamed) needed.add(keyOf({ kind: 'qos', name }));
  for (const [key, entry] of existing) {
    if (kept.has(key) || isPermanent(entry) || isOver(entry, nowMs)) continue;
    if (!needed.has(key)) changes.push({ ...entry, action: 'remove', was: entry.settings });
    else if (entry.kind === 'member') changes.push(...changeTo({ ...entry, settings: CLOSED }, entry.settings));
  }
  return changes;
}

export const isAboutHours = ({ action, kind, settings }: Change): boolean =>
  action === 'change' && kind === 'account' && Object.keys(settings).join() === 'GrpTRESMins';

export function describe(change: Change): Difference {
  const { action, kind, name, settings, was } = change;
  const pairs = Object.entries(settings);
  const details: Record<Change['action'], () => string> = {
    add: () => pairs.flatMap(([key, value]) => (value ? `${key}=${value}` : [])).join(' '),
    change: () => pairs.map(([key, value]) => `${key}: ${was[key] || 'none'} -> ${value || 'none'}`).join('; '),
    remove: () => '',
    conflict: () => "Slurm has an account of this name that is not Bursar's, so the course gets none.",
  };
  return { action, kind: isAboutHours(change) ? 'budget' : kind, name, detail: details[action]() };
}
