import type { Course, Member, Person, SiteState, Team } from '#policy/state.ts';
import type { Backend } from '#shared/settings.ts';

/**
 * The rows that one write in accounts changed, with every row they refer to, so that it can be stored whatever
 * arrived before it. Instants turn into strings on the way: store the change, then read the tables.
 */
export interface StateChange {
  site: SiteState;
  /** Whether the site itself changed, and is not just along for the others' sake. */
  siteChanged: boolean;
  courses: Course[];
  teams: Team[];
  people: Person[];
  members: Member[];
}

export interface AuditEntry {
  /** A UUID, by which a repeated delivery is recognised. */
  id: string;
  at: string;
  actor: string;
  /** What was done, as `noun.verb`: `budget.top_up`. */
  action: string;
  /** What it was done to: a tag, a login, a job id or a node. */
  subject: string;
  courseId: number | null;
  reason: string | null;
  details: Record<string, unknown>;
}

/** Who is over a quota that the filesystem does not enforce. A higher `version` replaces a lower one. */
export interface QuotaStanding {
  personId: number;
  version: number;
  over: { area: string; usedBytes: number; quotaBytes: number } | null;
}

/** Something to tell people about. Notices with the same `key` are sent once. */
export interface Notice {
  kind: 'hours_low';
  key: string;
  courseId: number;
  personIds: number[];
  grantedSeconds: number;
  unspentSeconds: number;
}

export interface Events {
  state: StateChange;
  audit: AuditEntry;
  quota: QuotaStanding[];
  notice: Notice;
}
export type Topic = keyof Events;

export const LISTENERS = {
  state: ['scheduler', 'storage'],
  audit: ['accounts'],
  quota: ['scheduler'],
  notice: ['accounts'],
} as const satisfies Record<Topic, readonly Backend[]>;

export type TopicHeardBy<Service extends Backend> = {
  [T in Topic]: Service extends (typeof LISTENERS)[T][number] ? T : never;
}[Topic];
