import { errorMessage } from '#shared/problem.ts';
import { type Tasks, tasks } from './tasks.ts';

export type Reply = { result: unknown } | { error: string };

function perform(task: keyof Tasks, request: never): Reply {
  try {
    return { result: tasks[task](request) };
  } catch (error) {
    return { error: errorMessage(error) };
  }
}

process.on('message', ({ task, request }: { task: keyof Tasks; request: never }) => {
  // The callback keeps a reply to a service that has died from being an error.
  process.send?.(perform(task, request), undefined, undefined, () => {});
});
