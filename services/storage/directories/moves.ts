import { existsSync, lstatSync, mkdirSync, readlinkSync, renameSync, symlinkSync, unlinkSync } from 'node:fs';
import { errorCode, errorMessage } from '#shared/problem.ts';
import type { Directory, Position } from '../tables.ts';
import type { Presence } from './decide.ts';

/*
 * A directory only ever appears, moves or is set aside by one rename, and the intent is stored first. After a crash
 * the disk then tells how far it got, and Bursar never takes its own directory for a stranger's, or the reverse.
 */

export function look(path: string): Presence {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return 'none';
    if (stats.isDirectory()) return 'directory';
    return stats.isSymbolicLink() ? 'link' : 'other';
  } catch (error) {
    if (errorCode(error) === 'ENOTDIR') return 'none';
    throw error;
  }
}

export const makePlain = (path: string): unknown => mkdirSync(path, { recursive: true, mode: 0o700 });

/** Gives up a row's move. One that was being made goes back to being only wanted. */
export function abandonMove(row: Directory, error: unknown): void {
  if (row.move && row.state === 'pending') row.path = row.move.path;
  Object.assign(row, { move: null, problem: errorMessage(error) });
}

function rename({ path, links }: Directory, to: string): void {
  if (links.includes(to) && look(to) === 'link') unlinkSync(to);
  // A rename would replace an empty directory.
  if (look(to) !== 'none') throw new Error(`Something else is at ${to}. Move it away.`);
  renameSync(path, to);
}

/** Only Bursar writes backstage, so that end of a rename is the one to trust. */
const hasHappened = ({ path }: Directory, move: Position): boolean =>
  look(path) !== 'directory' || (move.state === 'set_aside' && look(move.path) === 'directory');

/** Carries out the rows' moves, updates the rows, and returns the paths reached. Interrupted ones may have happened already. */
export function finishMoves(rows: Directory[], now: Date, { wasInterrupted = false } = {}): string[] {
  return rows.flatMap((row) => {
    const { move } = row;
    if (!move) return [];
    try {
      if (!(wasInterrupted && hasHappened(row, move))) rename(row, move.path);
      const setAsideAt = move.state === 'set_aside' ? now : null;
      Object.assign(row, move, { move: null, setAsideAt, isConfirmed: false });
      return move.path;
    } catch (error) {
      abandonMove(row, error);
      return [];
    }
  });
}

/** A link to a directory that is gone would be taken for a stranger's, and nothing made in its place. */
export function removeDeadLinks({ path, links }: Directory): void {
  for (const link of links)
    if (look(link) === 'link' && readlinkSync(link) === path && !existsSync(link)) unlinkSync(link);
}

/** Points a live directory's links at it, and removes those of one that is set aside. */
export function mendLinks(row: Directory): void {
  const kept = row.state === 'live' ? row.links.filter((link) => link !== row.path) : [];
  for (const link of row.links) {
    const isKept = kept.includes(link);
    if (look(link) === 'link' && (!isKept || readlinkSync(link) !== row.path)) unlinkSync(link);
    if (isKept && look(link) === 'none') symlinkSync(row.path, link);
  }
  row.links = kept;
}
