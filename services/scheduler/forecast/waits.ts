import type { ForecastView, ScenarioView } from '#api/scheduler/forecasts.ts';
import { LARGEST_TEAM } from './model.ts';
import { runScenario, type Setting } from './scenario.ts';

export interface Question extends Setting {
  students: number;
  targetWaitSeconds: number;
}

export type Answer = Pick<ForecastView, 'ordinary' | 'deadline' | 'smallestTeamSize'>;

/** Both scenarios, and by bisection the smallest team size whose deadline night meets the target. */
export function forecastWaits(question: Question): Answer {
  const { course, students, targetWaitSeconds } = question;
  const nights = new Map<number, ScenarioView>();
  function nightWith(holders: number): ScenarioView {
    const night = nights.get(holders) ?? runScenario({ ...question, course: { ...course, holders } }, 'deadline');
    nights.set(holders, night);
    return night;
  }
  const meetsTarget = (size: number): boolean =>
    nightWith(Math.ceil(students / size)).p95WaitSeconds <= targetWaitSeconds;

  const beyond = Math.min(students, LARGEST_TEAM) + 1;
  let [tooSmall, enough] = [0, beyond];
  // The course's own size is tried first: its night is needed anyway, and the answer then cannot contradict it.
  let size = Math.min(beyond - 1, Math.ceil(students / course.holders));
  for (; enough - tooSmall > 1; size = (tooSmall + enough) >> 1) {
    if (meetsTarget(size)) enough = size;
    else tooSmall = size;
  }
  return {
    ordinary: runScenario(question, 'ordinary'),
    deadline: nightWith(course.holders),
    smallestTeamSize: enough === beyond ? null : enough,
  };
}
