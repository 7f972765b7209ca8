import { basename, join } from 'node:path';
import { hasPassed } from '#policy/state.ts';
import { distinct } from '#shared/collections.ts';
import { errorMessage } from '#shared/problem.ts';
import type { Directory } from '../tables.ts';
import { backstage } from '../volumes/backstage.ts';
import type { Wanted } from './wanted.ts';

export type Presence = 'directory' | 'link' | 'other' | 'none';

/** What a decision may ask about the world. */
export interface Surroundings {
  now: Date;
  isClockTrusted: boolean;
  look(path: string): Presence;
  /** Whether another of Bursar's directories is at this path. */
  isTaken(path: string, id: number): boolean;
  /** Whether this is an area's root, now or formerly. */
  isArea(root: string): boolean;
  /** Why nothing may be done under a root. */
  absenceOf(root: string): string | null;
  canRename(fromRoot: string, toRoot: string): boolean;
}

export const hasEnded = ({ endsAt, isSuperseded }: Wanted, now: Date): boolean =>
  isSuperseded || hasPassed(endsAt, now);

function blank({ id, area, personId, courseId, teamId, root, path }: Wanted, hold: string | null): Directory {
  return {
    id,
    area,
    personId,
    courseId,
    teamId,
    root,
    path,
    hold,
    state: 'pending',
    custody: 'none',
    move: null,
    links: [],
    needsAcl: false,
    problem: null,
    quotaBytes: null,
    quotaDriver: null,
    limitBytes: null,
    enforced: false,
    endsAt: null,
    isExplained: true,
    setAsideAt: null,
    isConfirmed: false,
  };
}

function create(row: Directory, wanted: Wanted, around: Surroundings): Directory {
  const { id, root, path, isHostHome, access, refusal } = wanted;
  if (!around.isArea(root)) return { ...row, state: 'live' };
  const problem = around.absenceOf(root) ?? (around.isTaken(path, id) ? `${path} is another's directory.` : refusal);
  if (problem) return { ...row, problem };
  if (around.look(path) !== 'none') return { ...row, state: 'live' };
  return {
    ...row,
    custody: isHostHome ? 'quota' : 'full',
    needsAcl: access.acl.length > 0,
    path: backstage(root, 'new', String(id)),
    move: { root, path, state: 'live' },
  };
}

function setAside(row: Directory, wanted: Wanted, { now, isClockTrusted }: Surroundings): Directory {
  if (row.state === 'set_aside') return row;
  if (!isClockTrusted && !wanted.isSuperseded)
    return { ...row, problem: 'It stays in place while the clock is in doubt.' };
  const path = backstage(row.root, 'set-aside', `${row.id}-${basename(wanted.name)}-${now.getTime()}`);
  return { ...row, move: { root: row.root, path, state: 'set_aside' } };
}

/** Brings a directory back, or to its area's new path. Where it cannot be moved, a link leads from there to it. */
function putInPlace(row: Directory, wanted: Wanted, around: Surroundings): Directory {
  if (row.path === wanted.path) return row;
  const absence = around.absenceOf(wanted.root);
  if (absence) return { ...row, problem: absence };

  const isMovable = row.custody === 'full' && around.canRename(row.root, wanted.root);
  const stayingAt = row.state === 'live' ? row.path : join(row.root, wanted.name);
  const [root, path] = isMovable ? [wanted.root, wanted.path] : [row.root, stayingAt];
  const isFree = (place: string): boolean =>
    place === row.path || around.look(place) === 'none' || (row.links.includes(place) && around.look(place) === 'link');
  const obstacle = [path, wanted.path].find((place) => !isFree(place));
  if (obstacle) return { ...row, problem: `Something else is at ${obstacle}. Move it away.` };

  // Running jobs go on using the path that they started with.
  const links = distinct([...row.links, wanted.path, ...(row.state === 'live' ? [row.path] : [])]);
  return { ...row, links, move: path === row.path ? null : { root, path, state: 'live' } };
}

/** A directory that is no longer where it was, but in the place of Bursar's link to it, has been moved by an admin. */
function locate(row: Directory, wanted: Wanted, around: Surroundings): Directory | undefined {
  const presence = around.look(row.path);
  if (presence === 'directory' || (row.custody === 'none' && presence !== 'none')) return row;
  const isMoved = row.links.includes(wanted.path) && around.look(wanted.path) === 'directory';
  return isMoved ? { ...row, root: wanted.root, path: wanted.path, quotaDriver: null } : undefined;
}

function place(stored: Directory | undefined, wanted: Wanted, around: Surroundings): Directory | null {
  const isOver = hasEnded(wanted, around.now);
  const afresh = (): Directory | null =>
    isOver || !wanted.isNeeded ? null : create(blank(wanted, stored?.hold ?? null), wanted, around);
  if (!stored || (stored.state === 'pending' && !stored.move)) return afresh();
  if (isOver && stored.custody !== 'full') return null;

  const absence = around.absenceOf(stored.root);
  if (absence) return { ...stored, problem: absence };
  if (!around.isArea(stored.root) && stored.path === wanted.path) return { ...stored, problem: null };
  const row = locate({ ...stored, problem: wanted.refusal ?? null }, wanted, around);
  if (!row) return afresh();
  return isOver ? setAside(row, wanted, around) : putInPlace(row, wanted, around);
}

/**
 * What a directory's row should become, with `move` set if something has to be renamed. Null is no row, which leaves
 * whatever is on disk alone.
 */
export function decide(stored: Directory | undefined, wanted: Wanted, around: Surroundings): Directory | null {
  let row: Directory | null;
  try {
    row = place(stored, wanted, around);
  } catch (error) {
    // A disk that does not answer says nothing about what is on it.
    row = { ...(stored ?? blank(wanted, null)), problem: errorMessage(error) };
  }
  if (!row) return null;
  const { quotaBytes, isExplained, isSuperseded } = wanted;
  const endsAt = isSuperseded && hasPassed(row.endsAt, around.now) ? row.endsAt : wanted.endsAt;
  return { ...row, quotaBytes, endsAt, isExplained };
}
