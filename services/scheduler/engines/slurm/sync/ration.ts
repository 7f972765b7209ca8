import { distinct } from '#shared/collections.ts';
import { readTres } from '../units.ts';
import { assignments } from './commands.ts';
import { type Change, isAboutHours } from './diff.ts';
import { memberOf } from './entries.ts';

/** Each different limit takes a call of its own. */
const HOURS_CALLS_PER_PASS = 8;
/** Removing a member costs Slurm several times what adding one does. */
const REMOVALS_PER_PASS = 100;

/** Rises go first, since a job may be waiting for one. */
function laterHours(changes: Change[]): Change[] {
  const amount = (limit = ''): number => Object.values(readTres(limit))[0] ?? Number.MAX_SAFE_INTEGER;
  const rises = ({ settings, was }: Change): number => Number(amount(settings.GrpTRESMins) > amount(was.GrpTRESMins));
  const hours = changes.filter(isAboutHours).sort((a, b) => rises(b) - rises(a));
  const callOf = (change: Change): string => assignments(change).join();
  const calls = new Set(distinct(hours.map(callOf)).slice(0, HOURS_CALLS_PER_PASS));
  return hours.filter((change) => !calls.has(callOf(change)));
}

/** The members beyond this pass's share, with the accounts above them and every QOS, which those may still name. */
function laterRemovals(changes: Change[]): Change[] {
  const removals = changes.filter(({ action }) => action === 'remove');
  const accountOf = ({ name }: Change): string => memberOf(name).account;
  const members = removals
    .filter(({ kind }) => kind === 'member')
    .sort((a, b) => accountOf(a).localeCompare(accountOf(b)))
    .slice(REMOVALS_PER_PASS);
  if (members.length === 0) return [];
  const inhabited = new Set<string | undefined>(members.map(accountOf));
  const accounts = removals.filter(({ kind }) => kind === 'account');
  for (const { name, was } of accounts.toReversed()) if (inhabited.has(name)) inhabited.add(was.Parent);
  return [
    ...members,
    ...removals.filter(({ kind, name }) => kind === 'qos' || (kind === 'account' && inhabited.has(name))),
  ];
}

/** Leaves slow work for later passes, so that a new student never waits behind a term's end or hundreds of limits. */
export function ration(changes: Change[]): { now: Change[]; later: Change[] } {
  const later = new Set([...laterHours(changes), ...laterRemovals(changes)]);
  return { now: changes.filter((change) => !later.has(change)), later: [...later] };
}
