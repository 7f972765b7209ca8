import { createHash } from 'node:crypto';
import type { CourseDefinition, CourseSettings } from '#policy/course.ts';
import type { FieldError } from '#policy/fields.ts';
import { mustGet } from '#shared/collections.ts';
import { sortedJson } from '#shared/sorted-json.ts';
import type { Wish } from '../roll/roll.ts';

/** One mention of a person in a definition. */
export interface Mention {
  path: string;
  /** A login or an address, in lower case. */
  entry: string;
  wish: Omit<Wish, 'login'>;
}

export function settingsOf({ tas: _tas, students: _students, teams, ...rest }: CourseDefinition): CourseSettings {
  if (!teams) return rest;
  const { members: _members, ...teamSettings } = teams;
  return { ...rest, teams: teamSettings };
}

export function mentionsIn({ tas = [], students = [], teams }: CourseDefinition): Mention[] {
  const mention = (path: string, entries: string[], wish: Mention['wish']): Mention[] =>
    entries.map((entry, index) => ({ path: `${path}[${index}]`, entry: entry.toLowerCase(), wish }));
  return [
    ...mention('students', students, { isByHand: true }),
    ...Object.entries(teams?.members ?? {}).flatMap(([team, list]) => mention(`teams.members.${team}`, list, { team })),
    ...mention('tas', tas, { role: 'ta', isByHand: true }),
  ];
}

/** One wish a person, however often and however they are mentioned. `logins` holds every entry's login. */
export function wishesFrom(
  mentions: Mention[],
  logins: ReadonlyMap<string, string>,
): { listed: Wish[]; errors: FieldError[] } {
  const wishes = new Map<string, Wish>();
  const errors: FieldError[] = [];
  for (const { path, entry, wish } of mentions) {
    const login = mustGet(logins, entry);
    const earlier = wishes.get(login);
    if (earlier?.team && wish.team && earlier.team !== wish.team) {
      errors.push({ path, message: `is also in the team ${earlier.team}` });
    }
    wishes.set(login, { ...earlier, ...wish, login });
  }
  return { listed: [...wishes.values()], errors };
}

/** The same for two definitions that mean the same, whatever the order of keys and people or how people are named. */
export function digestOf(settings: CourseSettings, listed: readonly Wish[]): string {
  const people = listed
    .map(({ login, role, team }) => (role === 'ta' ? `${login} ta` : `${login} in ${team ?? ''}`))
    .sort();
  const meaning = sortedJson([{ kind: 'course', ...settings }, people]);
  return createHash('sha256').update(meaning).digest('hex');
}
