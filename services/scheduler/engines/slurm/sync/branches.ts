import { indexBy } from '#shared/collections.ts';
import type { Change } from './diff.ts';
import { memberOf } from './entries.ts';

/** A member or an account that is to be removed from an account that stays, with all that goes with it. */
export interface Branch {
  top: Change;
  /** The top included. */
  all: Change[];
}

/** Slurm removes an account with everything under it in one step, some twenty times faster than piece by piece. */
export function branchesToRemove(changes: Change[]): Branch[] {
  const removals = changes.filter(
    ({ action, kind }) => action === 'remove' && (kind === 'account' || kind === 'member'),
  );
  const accounts = indexBy(
    removals.filter(({ kind }) => kind === 'account'),
    ({ name }): string | undefined => name,
  );
  function topOf(change: Change): Change {
    const parent = accounts.get(change.kind === 'member' ? memberOf(change.name).account : change.was.Parent);
    return parent ? topOf(parent) : change;
  }
  return [...Map.groupBy(removals, topOf)].map(([top, all]) => ({ top, all }));
}
