import { formatLocal } from '#policy/local-time.ts';
import { formatSize } from '#policy/quantities.ts';
import { accessEnd, hasPassed } from '#policy/state.ts';
import { type Refusal, refuse } from './refusal.ts';
import type { Purse, Seat, Standing } from './standing.ts';

/** Whether a membership lets someone have jobs at all. Those that it fails are stopped, running or not. */
export function checkMembership(
  { course, member }: Seat,
  { person, timezone }: Standing,
  now: Date,
): Refusal | undefined {
  if (member.leftAt) return refuse('not_a_member', `You are no longer a member of ${course.tag}.`);
  const end = accessEnd(course, member);
  if (end && hasPassed(end, now)) {
    const detail = `Your access to ${course.tag} ended on ${formatLocal(end, timezone)}. Ask a TA if you need more time.`;
    return refuse('access_ended', detail, { endedAt: end });
  }
  if (!person.suspended && !course.suspended) return undefined;
  return refuse(
    'suspended',
    `${person.suspended ? 'Your access' : course.tag} is suspended. Ask the cluster's admins.`,
  );
}

/** Whether someone may have a job started in a course. */
export function checkAccess(seat: Seat, standing: Standing, now: Date): Refusal | undefined {
  const { course, member } = seat;
  const denied = checkMembership(seat, standing, now);
  if (denied) return denied;
  if (standing.person.uid === null) {
    const detail = `The cluster does not know the login ${standing.person.login} yet. Try again later, or ask its admins.`;
    return refuse('identity_pending', detail);
  }
  if (course.settings.teams && member.role === 'student' && member.teamId === null) {
    return refuse('no_team', `${course.tag} works in teams and you are in none yet. Ask a TA to place you.`);
  }
  return undefined;
}

/** A notebook is how a student gets in to tidy up, so only batch jobs are refused. */
export function checkQuota({ account }: Purse, { overQuota: over }: Standing): Refusal | undefined {
  if (!over || account.priority === 'interactive') return undefined;
  const detail =
    `Your ${over.area} holds ${formatSize(over.usedBytes)} and its quota is ${formatSize(over.quotaBytes)}. ` +
    'Delete some files, then look at your storage again to have it measured. Notebooks still start.';
  return refuse('over_quota', detail, { ...over });
}
