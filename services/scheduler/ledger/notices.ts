import type { Notice } from '#api/events.ts';
import type { CourseSettings } from '#policy/course.ts';
import type { Budget } from '../tables.ts';
import { grantedSeconds } from './balance.ts';

const LOW_SHARE = 0.1;

/** The notice that is due if this charge, not yet in `budget`, takes it down to its last tenth. */
export function hoursLowNotice(
  budget: Budget,
  settings: CourseSettings,
  chargedSeconds: number,
  personIds: number[],
): Notice | undefined {
  const granted = grantedSeconds(budget, settings);
  const before = granted - budget.usedSeconds;
  const after = before - chargedSeconds;
  if (before <= granted * LOW_SHARE || after > granted * LOW_SHARE) return undefined;
  return {
    kind: 'hours_low',
    // A top-up changes the key, so that running low again is told again.
    key: `hours_low:${budget.id}:${granted}`,
    courseId: budget.courseId,
    personIds,
    grantedSeconds: granted,
    unspentSeconds: Math.max(0, after),
  };
}
