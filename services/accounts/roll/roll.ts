import type { Member } from '#policy/state.ts';
import type { Headcount } from '../tables.ts';

/** One person's place in a course. It outlasts their leaving, so that they rejoin the same team. */
export interface Seat {
  login: string;
  role: Member['role'];
  team: string | null;
  extendedTo: Date | null;
  isMember: boolean;
  /** Bursar chose the team, and nobody has asked for it. */
  isAutoPlaced: boolean;
  /** The directory group added them, so it may also remove them. */
  isFollower: boolean;
}

/** As much of a course's people as one change needs. */
export interface Roll extends Headcount {
  /** Those whom the change names, by login; everyone if it prunes or changes how teams are made. */
  seats: ReadonlyMap<string, Seat>;
  /** Of their teams, the teams that the change names, and the smallest automatic ones. */
  teamSizes: ReadonlyMap<string, number>;
}

/** What is asked for one person. What is left out stays as it is. */
export interface Wish {
  login: string;
  role?: Member['role'];
  team?: string | null;
  extendedTo?: Date | null;
  /** They are named as a member in their own right, and so no longer depend on the directory group. */
  isByHand?: boolean;
}

export interface Prune {
  includesTas?: boolean;
  force?: boolean;
  /** How many rows of the list were not understood. Any of them may be someone who should stay. */
  unclearRows?: number;
}

/** Any change to a course's people: a definition, a roster, a directory group's answer or a single edit. */
export interface Wishes {
  source: 'definition' | 'roster' | 'directory' | 'edit';
  listed: readonly Wish[];
  remove?: readonly string[];
  /** Also remove those who are not listed. */
  prune?: Prune;
  /** For a roster: whether this student may have run anything in the course. */
  mayHaveRun?: (login: string) => boolean;
}

/** Far enough below a seventh digit, which `autoTeamNumber` would not recognise. */
export const MAX_AUTO_TEAM = 900_000;

export const autoTeamName = (number: number): string => `auto-${number}`;

/** The name tells an automatic team, so that it stays one in a course that is exported and posted again. */
export function autoTeamNumber(name: string): number | undefined {
  const digits = /^auto-([1-9]\d{0,5})$/.exec(name)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** The team that counts this seat among its members. */
export const teamOf = (seat: Seat | undefined): string | null => (seat?.isMember ? seat.team : null);
