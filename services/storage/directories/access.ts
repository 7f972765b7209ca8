import {
  chmodSync,
  chownSync,
  closeSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
} from 'node:fs';
import type { Course } from '#policy/state.ts';
import { isRoot } from '#shared/settings.ts';
import { asLines, run } from '../command.ts';
import { OPEN_DIRECTORY, throughDescriptor } from '../tree/walk.ts';
import { backstage } from '../volumes/backstage.ts';

/** Who owns a directory and who else gets in. */
export interface Access {
  uid: number;
  gid: number;
  /** Entries for setfacl, which new files inherit too. A directory that has some is shared, and root's. */
  acl: string[];
}

type CourseGroups = Pick<Course, 'gid' | 'taGid'>;

const SHARED_BASE = ['user::rwx', 'group::rwx', 'mask::rwx', 'other::---'];

export const ownerAccess = (uid: number, gid: number): Access => ({ uid, gid, acl: [] });

export const courseAccess = ({ gid, taGid }: CourseGroups): Access => ({
  uid: 0,
  gid: taGid,
  acl: [`group:${taGid}:rwx`, `group:${gid}:r-x`],
});

/** Root owns it, so that a student can neither lock the TAs out nor let others in. */
export function workspaceAccess({ taGid }: CourseGroups, holder: { gid: number } | { uid: number }): Access {
  const [gid, entry] = 'gid' in holder ? [holder.gid, `group:${holder.gid}`] : [taGid, `user:${holder.uid}`];
  return { uid: 0, gid, acl: [`${entry}:rwx`, `group:${taGid}:rwx`] };
}

/** Without root there is one user, and everything stays private to that one. */
export function setOwner(path: string, { uid, gid, acl }: Access): void {
  if (isRoot()) chownSync(path, uid, gid);
  chmodSync(path, isRoot() && acl.length > 0 ? 0o2770 : 0o700);
}

/** Whoever may write to its parent could have put a link, or a directory of their own, in a shared directory's place. */
export function openShared(path: string, { uid, gid }: Access): number {
  const fd = openSync(path, OPEN_DIRECTORY);
  const stats = fstatSync(fd);
  if (stats.uid === uid && stats.gid === gid) return fd;
  closeSync(fd);
  throw new Error(`${path} is not the directory that Bursar made.`);
}

/** Sets any number of different ACLs with one process. */
export async function setAcls(directories: { fd: number; acl: string[] }[]): Promise<void> {
  const stanzas = directories.flatMap(({ acl }, index) => {
    const entries = [...SHARED_BASE, ...acl];
    const defaults = entries.map((entry) => `default:${entry}`);
    return [`# file: ${throughDescriptor(3 + index)}`, '# flags: -s-', ...entries, ...defaults, ''];
  });
  await run({
    argv: ['setfacl', '--restore=-'],
    input: asLines(stanzas),
    descriptors: directories.map(({ fd }) => fd),
  });
}

/** The directory that holds a course's workspaces. Only members can pass it, and it goes from year to year with the tag. */
export interface Shelf {
  /** The members' gid of the tag's newest course, also while an older course's workspaces are being taken off. */
  gid: number;
  tagGids: number[];
}

/** Gids are never reused, so one of the tag's courses' marks a shelf as Bursar's. */
function isOwnShelf(path: string, { tagGids }: Shelf): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return isRoot() && stats?.isDirectory() === true && stats.uid === 0 && tagGids.includes(stats.gid);
}

export function prepareShelf(root: string, path: string, shelf: Shelf): void {
  if (isOwnShelf(path, shelf)) chownSync(path, 0, shelf.gid);
  if (lstatSync(path, { throwIfNoEntry: false })) return;
  const staged = backstage(root, 'new', 'shelf');
  mkdirSync(staged, { recursive: true });
  if (isRoot()) chownSync(staged, 0, shelf.gid);
  chmodSync(staged, 0o750);
  renameSync(staged, path);
}

export function removeShelfIfEmpty(path: string, shelf: Shelf): void {
  try {
    if (isOwnShelf(path, shelf)) rmdirSync(path);
  } catch {
    // Something is still on it.
  }
}
