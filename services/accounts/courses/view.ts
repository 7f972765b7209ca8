import type { CourseView } from '#api/accounts/courses.ts';
import { accountNames } from '#policy/accounts.ts';
import { taGroupName } from '#policy/group-names.ts';
import { type Course, hasPassed } from '#policy/state.ts';
import type { CourseRecord, Db } from '../tables.ts';
import { loadRecord } from './store.ts';

export function viewOf(course: Course, record: CourseRecord, now: Date): CourseView {
  const { tag, settings, endsAt, suspended } = course;
  const liveState = suspended ? 'suspended' : 'active';
  return {
    tag,
    name: settings.name,
    kind: settings.kind ?? 'course',
    state: hasPassed(endsAt, now) ? 'ended' : liveState,
    term: settings.term ?? null,
    endsAt: endsAt?.toISOString() ?? null,
    accounts: accountNames(course),
    hasTeams: settings.teams !== undefined,
    studentCount: record.studentCount,
    taCount: record.taCount,
    groups: { members: tag, tas: taGroupName(tag) },
    directory: settings.directoryGroup ? { group: settings.directoryGroup, problem: record.directoryProblem } : null,
  };
}

export const loadView = async (db: Db, course: Course, now: Date): Promise<CourseView> =>
  viewOf(course, await loadRecord(db, course.id), now);
