import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';
import type { ScenarioView } from '#api/scheduler/forecasts.ts';
import type { Pool } from '#policy/site/pools.ts';
import { sum } from '#shared/collections.ts';
import { SimulatedCluster, type SimulatedJob } from '../simulation/cluster.ts';
import {
  type Activity,
  type CourseLoad,
  HOUR_MS,
  HOURS_IN,
  LONGEST_WAIT_MS,
  MEAN_RUNTIME_MS,
  MINUTE_MS,
  type Scenario,
  shareAtWork,
} from './model.ts';

const WARM_UP_MS = HOUR_MS;
/** A pass costs about as much as there are jobs, so this many job-hours take the same time on any site. */
const JOB_HOURS_SIMULATED = 4000;
const MAX_HOURS_SIMULATED = 200;
/** The clock's step is a minute for every so many jobs at once, and five at most. */
const CROWD = 200;

export interface Setting {
  pools: Pool[];
  course: CourseLoad;
  /** They have an ordinary week in both scenarios. */
  others: CourseLoad[];
  seed: number;
}

/** People who each run a job, pause, and run the next, so that `share` of them have one if nobody has to wait. */
interface Crowd {
  activity: Activity;
  size: number;
  share: number;
}

const crowdsOf = ({ holders, activities }: CourseLoad, scenario: Scenario): Crowd[] =>
  activities.map((activity) => ({ activity, size: holders, share: shareAtWork(activity, scenario) }));

/** Sets the crowds to work until `untilMs`, and returns the list that the first crowd's jobs are added to. */
function setToWork(cluster: SimulatedCluster, crowds: Crowd[], untilMs: number, seed: number): SimulatedJob[] {
  const generator = mersenne(seed);
  const exponential = (mean: number): number => -mean * Math.log(1 - uniformFloat64(generator));
  const watched: SimulatedJob[] = [];
  let [jobCount, personCount] = [0, 0];

  for (const crowd of crowds.filter(({ share }) => share > 0)) {
    const { job } = crowd.activity;
    const uncappedMs = MEAN_RUNTIME_MS[job.priority];
    const meanRunMs = uncappedMs * (1 - Math.exp(-job.limitMs / uncappedMs));
    const meanPauseMs = (meanRunMs * (1 - crowd.share)) / crowd.share;

    function submit(personId: number, submittedAtMs: number): void {
      if (submittedAtMs >= untilMs) return;
      // A job that took no time at all would be followed by the next at the same instant, for ever.
      const runtimeMs = Math.max(MINUTE_MS, Math.min(job.limitMs, exponential(uncappedMs)));
      const asked = { ...job, id: String(++jobCount), number: submittedAtMs, task: jobCount, personId, submittedAtMs };
      const simulated = cluster.submit(asked, runtimeMs, (nowMs) => submit(personId, nowMs + exponential(meanPauseMs)));
      if (crowd === crowds[0]) watched.push(simulated);
    }

    for (let index = 0; index < crowd.size; index++) {
      submit(++personCount, uniformFloat64(generator) < crowd.share ? 0 : exponential(meanPauseMs));
    }
  }
  return watched;
}

function quantileSeconds(sortedMs: number[], quantile: number): number {
  return Math.round((sortedMs[Math.ceil(quantile * sortedMs.length) - 1] ?? 0) / 1000);
}

/** Simulates the course at a steady level of work. A small site is simulated for longer, for figures as steady. */
export function runScenario(
  { pools, course, others, seed }: Setting,
  scenario: Scenario,
  hours?: number,
): ScenarioView {
  const crowds = [...crowdsOf(course, scenario), ...others.flatMap((other) => crowdsOf(other, 'ordinary'))];
  const jobsAtOnce = sum(crowds, ({ size, share }) => size * share);
  const affordableHours = Math.min(MAX_HOURS_SIMULATED, Math.max(HOURS_IN.deadline, JOB_HOURS_SIMULATED / jobsAtOnce));
  const sampleMs = (hours ?? affordableHours) * HOUR_MS;
  const endMs = WARM_UP_MS + sampleMs;

  const cluster = new SimulatedCluster(pools, MINUTE_MS * Math.min(5, Math.ceil(jobsAtOnce / CROWD) || 1));
  const watched = setToWork(cluster, crowds, endMs, seed);
  cluster.runUntil(WARM_UP_MS);
  cluster.preemptedMs = 0;
  cluster.runUntil(endMs);
  const { preemptedMs } = cluster;

  const sample = watched.filter(({ job }) => job.submittedAtMs > WARM_UP_MS);
  const isAnyWaiting = (): boolean => sample.some(({ waitMs }) => waitMs === Infinity);
  for (let ms = endMs; ms < endMs + LONGEST_WAIT_MS && isAnyWaiting(); ms += HOUR_MS / 4)
    cluster.runUntil(ms + HOUR_MS / 4);

  const waitsMs = sample.map(({ waitMs }) => Math.min(waitMs, LONGEST_WAIT_MS)).sort((a, b) => a - b);
  return {
    sessions: sample.length,
    startAtOnceShare: Number((1 - sum(sample, ({ hasQueued }) => Number(hasQueued)) / (sample.length || 1)).toFixed(3)),
    medianWaitSeconds: quantileSeconds(waitsMs, 0.5),
    p95WaitSeconds: quantileSeconds(waitsMs, 0.95),
    preemptedBatchSeconds: Math.round((preemptedMs / sampleMs) * HOURS_IN[scenario] * 3600),
  };
}
