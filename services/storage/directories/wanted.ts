import { dirname, join } from 'node:path';
import { ifGiven } from '#policy/fields.ts';
import { type Area, areaRoot, homeOf } from '#policy/layout.ts';
import { toBytes } from '#policy/quantities.ts';
import type { SiteDocument } from '#policy/site.ts';
import { accessEnd, type Course, isCurrent, type Member, type Person, type Team } from '#policy/state.ts';
import type { Directory } from '../tables.ts';
import { type Access, courseAccess, ownerAccess, type Shelf, workspaceAccess } from './access.ts';
import { directoryId } from './ids.ts';

/** A directory as the site, its courses and its people call for it. */
export interface Wanted
  extends Pick<Directory, 'id' | 'area' | 'personId' | 'courseId' | 'teamId' | 'root' | 'path'>,
    Pick<Directory, 'quotaBytes' | 'endsAt' | 'isExplained'> {
  /** Its path below an area's root. */
  name: string;
  access: Access;
  /** False for one that is kept if it exists, and otherwise not made. */
  isNeeded: boolean;
  /** It has to go whatever the clock says, since its name may be another's now. */
  isSuperseded: boolean;
  /** A home that the host names. It is made only at the path that Bursar would choose too, and is never deleted. */
  isHostHome: boolean;
  shelf?: Shelf;
  /** What the course's workspaces may add up to. */
  total?: { bytes: number; countsUsage: boolean };
  /** Why it cannot have the space that it should. */
  refusal?: string;
}

export interface Setting {
  site: SiteDocument;
  roots: Record<Area, string>;
  stateDir: string;
  now: Date;
}

export function settingOf(site: SiteDocument, stateDir: string, now: Date): Setting {
  const root = (area: Area): string => areaRoot(site, stateDir, area);
  const roots = { home: root('home'), scratch: root('scratch'), course: root('course'), workspace: root('workspace') };
  return { site, roots, stateDir, now };
}

export interface PersonFacts extends Person {
  memberships: (Pick<Course, 'endsAt'> & Pick<Member, 'extendedTo' | 'leftAt'>)[];
  /** An admin has given Bursar leave to delete a home that the host names. */
  isHomeEntrusted: boolean;
}

export interface CourseFacts extends Course {
  /** The latest end that any one member has been given. */
  extendedTo: Date | null;
  /** The members' gid of each course that has had this tag, oldest first. */
  tagGids: number[];
}

type Ending = Pick<Wanted, 'endsAt' | 'isExplained' | 'isSuperseded'>;

const NEVER: Ending = { endsAt: null, isExplained: true, isSuperseded: false };
const bytesOrNull = (size: string | undefined): number | null => ifGiven(size, toBytes) ?? null;
const newestGid = ({ tagGids, gid }: CourseFacts): number => tagGids.at(-1) ?? gid;
const superseded = (now: Date): Ending => ({ endsAt: now, isExplained: true, isSuperseded: true });

function personEnding({ erased, hostHome, isHomeEntrusted, memberships }: PersonFacts, now: Date): Ending {
  if (erased) return superseded(now);
  if (hostHome !== null && !isHomeEntrusted) return NEVER;
  const ends = memberships.map((membership) => ({ at: accessEnd(membership, membership), leftAt: membership.leftAt }));
  const last = ends.toSorted((a, b) => Number(a.at) - Number(b.at)).at(-1);
  // Everyone came by a membership, so having none at all is a gap in the data and no reason to delete.
  if (!last || ends.some(({ at }) => at === null)) return NEVER;
  return { endsAt: last.at, isExplained: last.at !== last.leftAt, isSuperseded: false };
}

/** A course's files stay for as long as anyone is still in it. */
function courseEnding(course: CourseFacts, now: Date): Ending {
  if (newestGid(course) !== course.gid) return superseded(now);
  return { ...NEVER, endsAt: accessEnd(course, { extendedTo: course.extendedTo, leftAt: null }) };
}

function placed({ roots }: Setting, area: Area, name: string): Pick<Wanted, 'area' | 'name' | 'root' | 'path'> {
  return { area, name, root: roots[area], path: join(roots[area], name) };
}

export function wantedForPerson(setting: Setting, area: 'home' | 'scratch', person: PersonFacts): Wanted {
  const { site, stateDir, now } = setting;
  const { id, login, uid, gid, hostHome, memberships } = person;
  const isHostHome = area === 'home' && hostHome !== null;
  const hostPath = isHostHome ? homeOf(site, stateDir, person) : undefined;
  return {
    id: directoryId(area, id),
    personId: id,
    courseId: null,
    teamId: null,
    ...placed(setting, area, login),
    ...(hostPath && { root: dirname(hostPath), path: hostPath }),
    ...personEnding(person, now),
    access: ownerAccess(uid ?? 0, gid ?? 0),
    quotaBytes: bytesOrNull(site.storage?.[area]?.quota),
    isNeeded: uid !== null && gid !== null && memberships.some((membership) => isCurrent(membership, membership, now)),
    isHostHome,
  };
}

export function wantedForCourse(setting: Setting, course: CourseFacts): Wanted {
  return {
    id: directoryId('course', course.id),
    personId: null,
    courseId: course.id,
    teamId: null,
    ...placed(setting, 'course', course.tag),
    ...courseEnding(course, setting.now),
    access: courseAccess(course),
    quotaBytes: bytesOrNull(course.settings.folder?.quota ?? setting.site.storage?.course?.quota),
    isNeeded: true,
    isHostHome: false,
  };
}

function workspace(setting: Setting, course: CourseFacts, name: string): Omit<Wanted, 'id' | 'access' | 'isNeeded'> {
  const { each, total } = course.settings.workspace ?? {};
  return {
    personId: null,
    courseId: course.id,
    teamId: null,
    ...placed(setting, 'workspace', join(course.tag, name)),
    ...courseEnding(course, setting.now),
    quotaBytes: bytesOrNull(each ?? total),
    total: ifGiven(total, (size) => ({ bytes: toBytes(size), countsUsage: each === undefined })),
    shelf: { gid: newestGid(course), tagGids: course.tagGids },
    isHostHome: false,
  };
}

export type TeamFacts = Team & { hasMembers: boolean };

export function wantedForTeam(setting: Setting, course: CourseFacts, team: TeamFacts): Wanted {
  return {
    ...workspace(setting, course, team.name),
    id: directoryId('team', team.id),
    teamId: team.id,
    access: workspaceAccess(course, { gid: team.gid }),
    isNeeded: course.settings.workspace !== undefined && team.hasMembers,
  };
}

export type MemberFacts = Member & Pick<Person, 'login' | 'uid' | 'erased'>;

export function wantedForMember(setting: Setting, course: CourseFacts, member: MemberFacts): Wanted {
  const { id, personId, role, teamId, login, uid, erased } = member;
  const worksAlone = role === 'student' && teamId === null && uid !== null;
  return {
    ...workspace(setting, course, login),
    ...(erased && superseded(setting.now)),
    id: directoryId('member', id),
    personId,
    access: workspaceAccess(course, { uid: uid ?? 0 }),
    isNeeded: course.settings.workspace !== undefined && worksAlone && isCurrent(course, member, setting.now),
  };
}
