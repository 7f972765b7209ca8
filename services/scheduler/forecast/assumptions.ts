import { formatDuration } from '#policy/quantities.ts';
import { type Class, concurrencyOf, scarcestOutlets } from './course.ts';
import {
  BATCH_PER_NOTEBOOK,
  HOURS_IN,
  LARGEST_TEAM,
  LONGEST_WAIT_MS,
  MEAN_RUNTIME_MS,
  ORDINARY_OF_PEAK,
} from './model.ts';

const percent = (share: number): string => `${Number((share * 100).toFixed(1))}%`;
const duration = (ms: number): string => formatDuration(ms / 1000);

/** What a forecast takes for granted, for the people who will act on it. */
export function assumptionsFor(course: Class, otherCourses: number): string[] {
  const { students, holders, weeks, settings } = course;
  const who = holders < students ? `${holders} teams` : `${students} students`;
  const guessed = settings.expected?.concurrency === undefined ? ' That is a guess: set expected.concurrency.' : '';
  const usage = scarcestOutlets(course).map(({ account, seats }, index) => {
    const lasts = `${duration(MEAN_RUNTIME_MS[account.priority])} on average, at random, cut off at the time limit`;
    return index === 0
      ? `Each one at work has one default ${account.jobType} job, of which the pool ${account.pool.name} fits ${seats}. Jobs last ${lasts}. The waits are those of these jobs.`
      : `${percent(BATCH_PER_NOTEBOOK)} as many default ${account.jobType} jobs run beside them. They last ${lasts}, and go on from a checkpoint when preempted.`;
  });
  return [
    `On a deadline night of ${HOURS_IN.deadline} hours, ${percent(concurrencyOf(course))} of the ${who} are at work at any time, if nobody has to wait.${guessed}`,
    `An ordinary week has ${HOURS_IN.ordinary} working hours with ${percent(ORDINARY_OF_PEAK)} of that load, or less if the budget would not last ${Math.ceil(weeks)} weeks.`,
    ...usage,
    'Teammates work together in one job, so larger teams mean fewer jobs.',
    `Other running courses (${otherCourses}) have an ordinary week throughout. All nodes are in service, and nothing is reserved.`,
    `Nobody gives up waiting. A wait of more than ${duration(LONGEST_WAIT_MS)} counts as that, and teams of more than ${LARGEST_TEAM} are not tried.`,
    'A budget that can be spent on several pools counts in full on each. Storage counts every quota as full, and every student as new to the site.',
  ];
}
