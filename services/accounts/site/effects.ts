import { courseEnd, isPastKeeping } from '#policy/calendar.ts';
import type { CourseSettings } from '#policy/course.ts';
import type { SiteDocument } from '#policy/site.ts';
import { type Course, hasPassed } from '#policy/state.ts';

export interface MovedEnd {
  course: Course;
  endsAt: Date | null;
}

/** What a course needs from the site, as paths in the site file. */
function needsOf({ term, jobTypes, pools = {}, directoryGroup }: CourseSettings): string[] {
  return [
    ...(term === undefined ? [] : [`terms.${term}`]),
    ...Object.keys(jobTypes).map((name) => `jobTypes.${name}`),
    ...Object.keys(pools).map((name) => `pools.${name}`),
    ...(directoryGroup === undefined ? [] : ['directory']),
  ];
}

function offersOf({ terms = {}, jobTypes, pools, directory }: SiteDocument): Set<string> {
  const named = Object.entries({ terms, jobTypes, pools }).flatMap(([key, names]) =>
    Object.keys(names).map((name) => `${key}.${name}`),
  );
  return new Set(directory ? [...named, 'directory'] : named);
}

/**
 * The ends that a new term date or time zone moves. A course that ended recently is included, so that correcting a
 * mistyped term brings its courses back.
 */
export function movedEnds(courses: Course[], before: SiteDocument, after: SiteDocument, now: Date): MovedEnd[] {
  const offers = offersOf(after);
  return courses
    .filter(
      ({ settings: { term }, endsAt }) =>
        (term === undefined || offers.has(`terms.${term}`)) && !isPastKeeping(endsAt, before, now),
    )
    .map((course) => ({ course, endsAt: courseEnd(course.settings, after) }))
    .filter(({ course, endsAt }) => endsAt?.getTime() !== course.endsAt?.getTime());
}

/** What the edit would do to live courses that an admin is unlikely to mean. */
export function harmsOf(
  inUse: Course[],
  moved: MovedEnd[],
  before: SiteDocument,
  after: SiteDocument,
  now: Date,
): string[] {
  const [had, has] = [offersOf(before), offersOf(after)];
  const losses = inUse.flatMap(({ tag, settings }) =>
    needsOf(settings)
      .filter((need) => had.has(need) && !has.has(need))
      .map((need) => `${tag} uses ${need}, which would be gone`),
  );
  const endings = moved
    .filter(({ course, endsAt }) => !hasPassed(course.endsAt, now) && hasPassed(endsAt, now))
    .map(({ course }) => `${course.tag} would end at once`);
  return [...losses, ...endings];
}
