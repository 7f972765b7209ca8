import type { Notice } from '#api/events.ts';
import { keepForSeconds } from '#policy/calendar.ts';
import { formatLocal } from '#policy/local-time.ts';
import { formatDuration } from '#policy/quantities.ts';
import type { SiteDocument } from '#policy/site.ts';
import type { CourseRequest } from '../tables.ts';

export interface Wording {
  subject: string;
  text: string;
}

interface CourseName {
  tag: string;
  name: string;
}

function letter(site: SiteDocument, subject: string, ...paragraphs: (string | null)[]): Wording {
  return { subject: `[${site.name}] ${subject}`, text: `${paragraphs.filter(Boolean).join('\n\n')}\n` };
}

const local = (instant: Date, { timezone }: SiteDocument): string => `${formatLocal(instant, timezone)} (${timezone})`;

export function hoursLow(
  site: SiteDocument,
  { tag, name }: CourseName,
  { unspentSeconds, grantedSeconds }: Notice,
): Wording {
  return letter(
    site,
    `Your hours in ${tag} are nearly used up`,
    `Your budget in ${name} has ${formatDuration(Math.max(0, unspentSeconds))} left of ${formatDuration(grantedSeconds)}.`,
    'When it is used up, no notebook or job starts. Stop sessions that you are not using, and ask your TAs if you need a top-up.',
  );
}

/** `isLast` says that no other membership keeps the person's login and home beyond this one. */
export function accessEnding(site: SiteDocument, { tag, name }: CourseName, endsAt: Date, isLast: boolean): Wording {
  const deletedAt = new Date(Math.min(endsAt.getTime() + keepForSeconds(site) * 1000, Date.UTC(9999, 0)));
  return letter(
    site,
    `Your access to ${tag} ends ${formatLocal(endsAt, site.timezone)}`,
    `Your access to ${name} ends at ${local(endsAt, site)}. Jobs still running then are stopped, and the course's folder and workspace close.`,
    isLast
      ? `It is your last course on ${site.name}, so copy what you want to keep before then. A home and scratch directory that came with the course are deleted at ${local(deletedAt, site)}.`
      : 'You keep your login and home, since you are in another course.',
    'If you need more time, ask your TAs for an extension.',
  );
}

export function requestToReview(
  site: SiteDocument,
  { id, tag, name, requester, reason, courseId }: CourseRequest,
): Wording {
  return letter(
    site,
    `Request ${id} to review: ${tag}`,
    `${requester} asks for ${courseId === null ? 'a new course' : 'a change to the course'} ${tag}, "${name}".`,
    reason && `Their reason: ${reason}`,
    `It is request ${id} on the admin page, beside its forecast.`,
  );
}

export function requestDecided(
  site: SiteDocument,
  { tag, name, state, decidedBy, decisionReason }: CourseRequest,
): Wording {
  return letter(
    site,
    `Your request for ${tag} was ${state}`,
    `Your request for "${name}" was ${state} by ${decidedBy}.`,
    decisionReason && `Their reason: ${decisionReason}`,
    state === 'approved' ? 'It is in effect now.' : 'You can change it and send it again.',
  );
}
