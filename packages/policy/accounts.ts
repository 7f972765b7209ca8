import type { CourseSettings } from './course.ts';
import { toSeconds } from './quantities.ts';
import { type JobType, override } from './site/job-types.ts';
import { type PerUser, type Pool, readPerUser } from './site/pools.ts';
import type { Site } from './site.ts';
import type { Course } from './state.ts';

/** One job type of one course: what a job is submitted to. */
export interface Account extends Omit<JobType, 'name' | 'pool'> {
  name: string;
  /** Every name that reaches this account, `name` included. */
  spellings: string[];
  jobType: string;
  pool: Pool;
  perUser: PerUser;
  /** Which of a holder's budgets pays: the job type's name if it has its own, or `SHARED_POT`. */
  pot: string;
}

export const SHARED_POT = '';

type Naming = Pick<Course, 'tag' | 'bareJobType'> & { settings: Pick<CourseSettings, 'jobTypes'> };

/** The names of a job type's account, the one to show first. */
export function accountSpellings({ tag, bareJobType, settings }: Naming, jobType: string): [string, ...string[]] {
  const full = `${tag}_${jobType}`;
  if (Object.keys(settings.jobTypes).length === 1) return [tag, full];
  return jobType === bareJobType ? [full, tag] : [full];
}

export const accountNames = (course: Naming): string[] =>
  Object.keys(course.settings.jobTypes).map((jobType) => accountSpellings(course, jobType)[0]);

/** A course's accounts under today's site file. A job type that the site has dropped gives none. */
export function accountsOf(site: Site, course: Naming & Pick<Course, 'settings'>): Account[] {
  return Object.entries(course.settings.jobTypes).flatMap(([jobType, overrides]) => {
    const type = site.jobTypes.get(jobType);
    const pool = type && site.pools.get(type.pool);
    if (!type || !pool) return [];
    const spellings = accountSpellings(course, jobType);
    return {
      ...override(type, overrides),
      name: spellings[0],
      spellings,
      jobType,
      pool,
      perUser: { ...pool.perUser, ...readPerUser(course.settings.pools?.[pool.name]?.perUser) },
      pot: potOf(course.settings, jobType),
    };
  });
}

export const potOf = ({ jobTypes }: Pick<CourseSettings, 'jobTypes'>, jobType: string): string =>
  jobTypes[jobType]?.budget === undefined ? SHARED_POT : jobType;

/** The shared pot first, if any job type draws on it. */
export const potsOf = (settings: CourseSettings): string[] =>
  [...new Set(Object.keys(settings.jobTypes).map((jobType) => potOf(settings, jobType)))].sort();

/** Every budget check reads these several times, and a site has few different ones. */
const readBudgets = new Map([['unlimited', Infinity]]);

/** What the definition gives a holder, before top-ups. Infinity is unlimited. */
export function baseSeconds(settings: CourseSettings, pot: string, isTa: boolean): number {
  const forStudents = (pot === SHARED_POT ? undefined : settings.jobTypes[pot]?.budget) ?? settings.budget;
  const budget = (isTa ? settings.taBudget : undefined) ?? forStudents;
  const seconds = readBudgets.get(budget) ?? toSeconds(budget);
  readBudgets.set(budget, seconds);
  return seconds;
}
