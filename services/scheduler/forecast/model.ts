import type { QueuedJob } from '../planning/snapshot.ts';

// How students are taken to behave. Every number here is stated in the answer, by `assumptions.ts`.

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;

export const DEFAULT_CONCURRENCY = 0.3;
/** The share of the deadline's peak that is at work in an ordinary working hour. */
export const ORDINARY_OF_PEAK = 0.25;
/** Batch jobs under way for each notebook, in a course that has both. */
export const BATCH_PER_NOTEBOOK = 0.5;
export const MEAN_RUNTIME_MS = { interactive: 45 * MINUTE_MS, batch: 2 * HOUR_MS } as const;
export const HOURS_IN = { ordinary: 40, deadline: 6 } as const;
/** A course with a later end, or none, is looked at for this long. */
export const LONGEST_TERM_WEEKS = 52;
export const LONGEST_WAIT_MS = 4 * HOUR_MS;
export const LARGEST_TEAM = 20;

export type Scenario = keyof typeof HOURS_IN;

/** One kind of job that a course's students run. */
export interface Activity {
  job: Omit<QueuedJob, 'id' | 'number' | 'personId' | 'submittedAtMs'>;
  /** The share of the teams that have such a job at the peak. */
  peakShare: number;
  /** The highest share that the budget could keep up through the term's working hours. */
  affordableShare: number;
}

export interface CourseLoad {
  /** Teams, or students in a course without them. */
  holders: number;
  /** The first is the one whose waits are reported. */
  activities: Activity[];
}

export const shareAtWork = ({ peakShare, affordableShare }: Activity, scenario: Scenario): number =>
  scenario === 'deadline' ? peakShare : Math.min(peakShare * ORDINARY_OF_PEAK, affordableShare);
