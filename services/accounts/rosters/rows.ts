import type { RowNote } from '#api/accounts/rosters.ts';
import { MAX_PEOPLE } from '#policy/course.ts';
import { Problem } from '#shared/problem.ts';

/** A full course, with room for titles, staff and a waiting list. */
export const MAX_ROWS = MAX_PEOPLE + 1000;

export interface Row {
  line: number;
  cells: string[];
}

/** All that is kept of a row that names a student. Logins and addresses are in lower case. */
export interface Entry {
  line: number;
  /** A login, or an address that stands for one. */
  login?: string;
  address?: string;
  /** The team, as the roster calls it. */
  label?: string;
}

/** Every row of a file that is not blank is in one of these. */
export interface Roster {
  entries: Entry[];
  skipped: RowNote[];
  unresolved: RowNote[];
}

export interface ReadOptions {
  loginColumn?: string;
  mailColumn?: string;
  teamColumn?: string;
  teamPattern?: string;
  /** Groups are read only for a course that has teams. */
  hasTeams: boolean;
}

export const unreadable = (detail: string): Problem => new Problem(400, 'unreadable_roster', detail);

export const tooManyRows = (): Problem =>
  new Problem(400, 'too_many_people', `A course holds ${MAX_PEOPLE} people at most, and this file lists more.`, {
    limit: MAX_PEOPLE,
  });

/** Without the invisible characters and odd spaces that come along when text is copied from a page. */
export const tidy = (text: string): string =>
  text
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
