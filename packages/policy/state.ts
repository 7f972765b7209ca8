import type { CourseSettings } from './course.ts';
import type { SiteDocument } from './site.ts';

/**
 * What accounts knows and the other services copy. Rows are never deleted, only changed, and each carries the
 * version of the write that made it, so that a copy can take them twice or out of order.
 */
interface Versioned {
  id: number;
  version: number;
}

export interface SiteState extends Versioned {
  document: SiteDocument;
  /** The gid of the group that holds everyone who may log in. */
  loginGid: number;
}

export interface Course extends Versioned {
  /** Unique among live courses only: an ended course's tag can be used again. */
  tag: string;
  settings: CourseSettings;
  /** The job type that the plain tag meant while it was the only one. */
  bareJobType: string | null;
  /** Null is never. */
  endsAt: Date | null;
  suspended: boolean;
  gid: number;
  taGid: number;
}

export interface Team extends Versioned {
  courseId: number;
  name: string;
  gid: number;
}

export interface Person extends Versioned {
  login: string;
  /** Null, like `gid`, while the host does not know the login yet. */
  uid: number | null;
  gid: number | null;
  /** The home of a login that the host already knew. Null where Bursar makes the home. */
  hostHome: string | null;
  /** The login has been replaced by a pseudonym, and each service drops what else it knows about the person. */
  erased: boolean;
  suspended: boolean;
}

export interface Member extends Versioned {
  courseId: number;
  personId: number;
  role: 'student' | 'ta';
  teamId: number | null;
  /** This person's own, later end. */
  extendedTo: Date | null;
  leftAt: Date | null;
}

export interface StateTables {
  site: SiteState;
  course: Course;
  team: Team;
  person: Person;
  member: Member;
}

/** When a membership ends or ended. Null is never. */
export function accessEnd(course: Pick<Course, 'endsAt'>, member: Pick<Member, 'extendedTo' | 'leftAt'>): Date | null {
  const { endsAt } = course;
  const planned = endsAt && member.extendedTo && member.extendedTo > endsAt ? member.extendedTo : endsAt;
  return member.leftAt && (planned === null || member.leftAt < planned) ? member.leftAt : planned;
}

export const hasPassed = (end: Date | null, now: Date): boolean => end !== null && end <= now;

/** Whether a membership lasts at `now`. It asks the clock, so access ends on time whether or not a timer fired. */
export const isCurrent = (
  course: Pick<Course, 'endsAt'>,
  member: Pick<Member, 'extendedTo' | 'leftAt'>,
  now: Date,
): boolean => member.leftAt === null && !hasPassed(accessEnd(course, member), now);

/** The Unix groups that a current membership puts someone in. */
export function membershipGids(
  course: Pick<Course, 'gid' | 'taGid'>,
  role: Member['role'],
  team: Pick<Team, 'gid'> | null,
): number[] {
  return [course.gid, ...(role === 'ta' ? [course.taGid] : []), ...(team ? [team.gid] : [])];
}
