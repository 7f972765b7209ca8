import type { CourseDefinition } from '#policy/course.ts';
import type { Member } from '#policy/state.ts';
import { loginOf } from './logins.ts';

export interface Place {
  role: Member['role'];
  team: string | null;
}

/** Who a definition puts in the course, by login. Someone listed as both is a TA, and TAs are in no team. */
export function rollOf(
  { tas = [], students = [], teams }: CourseDefinition,
  mailDomains?: string[],
): Map<string, Place> {
  const roll = new Map<string, Place>();
  const enter = (entries: string[], place: Place): void => {
    for (const login of entries.flatMap((entry) => loginOf(entry, mailDomains) ?? [])) roll.set(login, { ...place });
  };
  enter(students, { role: 'student', team: null });
  for (const [team, members] of Object.entries(teams?.members ?? {})) enter(members, { role: 'student', team });
  enter(tas, { role: 'ta', team: null });

  if (teams?.size) {
    const unplaced = [...roll.values()].filter(({ role, team }) => role === 'student' && team === null);
    const teamCount = Math.ceil(unplaced.length / teams.size);
    for (const [index, place] of unplaced.entries())
      place.team = `team${String((index % teamCount) + 1).padStart(2, '0')}`;
  }
  return roll;
}
