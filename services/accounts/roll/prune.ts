import type { CourseSettings } from '#policy/course.ts';
import type { Roll, Seat, Wishes } from './roll.ts';

/** A prune that looks like a mistake, and so removed nobody. */
export interface HeldPrune {
  reason: string;
  wouldRemove: string[];
}

function isPrunable(seat: Seat, { source, prune }: Wishes, settings: CourseSettings): boolean {
  if (seat.role === 'ta') return prune?.includesTas === true;
  if (source === 'directory') return seat.isFollower;
  // The group would only add them again, after their jobs were cancelled.
  return !(seat.isFollower && settings.directoryGroup !== undefined);
}

function doubtAbout(leaving: Seat[], { studentCount }: Roll, unclearRows: number): string | undefined {
  const students = leaving.filter(({ role }) => role === 'student').length;
  if (unclearRows > 0 && leaving.length > 0) {
    return `${unclearRows} of the entries ${unclearRows === 1 ? 'was' : 'were'} not understood and may be someone who should stay`;
  }
  return students * 3 > studentCount
    ? `${students} of ${studentCount} students would go, which is over a third of the class`
    : undefined;
}

/** Who goes because they are not listed, unless the guard holds that back. */
export function planPrune(
  roll: Roll,
  wishes: Wishes,
  settings: CourseSettings,
): { leaving: string[]; held?: HeldPrune } {
  const { prune, listed } = wishes;
  if (!prune) return { leaving: [] };
  const staying = new Set(listed.map(({ login }) => login));
  const unlisted = [...roll.seats.values()].filter(
    (seat) => seat.isMember && !staying.has(seat.login) && isPrunable(seat, wishes, settings),
  );
  const leaving = unlisted.map(({ login }) => login).sort();
  const reason = prune.force ? undefined : doubtAbout(unlisted, roll, prune.unclearRows ?? 0);
  return reason ? { leaving: [], held: { reason, wouldRemove: leaving } } : { leaving };
}
