import { MAX_ARRAY_TASKS } from '#api/scheduler/jobs.ts';
import { invalid, type Problem } from '#shared/problem.ts';

const wrong = (message: string): Problem => invalid([{ path: 'array', message }]);

/** Reads task numbers that have passed their schema, such as `1-5,10-20:5`, into a rising list. */
export function readTasks(array: string): number[] {
  const tasks = new Set<number>();
  for (const range of array.split(',')) {
    const [first = 0, last = first, step = 1] = range.split(/[-:]/).map(Number);
    if (last < first || step === 0) throw wrong(`must count upwards, which ${range} does not`);
    for (let task = first; task <= last; task += step) {
      if (tasks.has(task)) throw wrong(`names task ${task} twice`);
      if (tasks.add(task).size > MAX_ARRAY_TASKS) throw wrong('may have 10,000 tasks at most');
    }
  }
  return [...tasks].sort((a, b) => a - b);
}
