import { type ChildProcess, fork } from 'node:child_process';
import { shippedFile } from '#shared/package-root.ts';
import type { Tasks } from './tasks.ts';
import type { Reply } from './worker.ts';

const WORKER = shippedFile('dist/node/tree-worker.js');
const IDLE_MS = 20_000;
const DEADLINE_MS = 3_600_000;

/** Requests and results travel as JSON, which has no infinity. */
export type Ask = <Task extends keyof Tasks>(
  task: Task,
  request: Parameters<Tasks[Task]>[0],
  deadlineMs?: number,
) => Promise<ReturnType<Tasks[Task]>>;

export interface Pool {
  size: number;
  /** Lends one worker for several tasks in a row, as soon as one is free. */
  lease<Result>(work: (ask: Ask) => Promise<Result>): Promise<Result>;
  stop(): Promise<void>;
}

interface Slot {
  child?: ChildProcess;
  idleTimer?: NodeJS.Timeout;
}

function dismiss(slot: Slot): void {
  clearTimeout(slot.idleTimer);
  slot.child?.kill('SIGKILL');
  slot.child = undefined;
}

function startWorker(): ChildProcess {
  // The environment holds Bursar's secrets, and a worker has no use for them.
  const env = { PATH: process.env.PATH };
  return fork(WORKER, { env, execArgv: [], stdio: ['ignore', 'ignore', 'inherit', 'ipc'] }).on('error', () => {});
}

function send(slot: Slot, message: object, deadlineMs: number): Promise<unknown> {
  const child = slot.child?.connected ? slot.child : startWorker();
  slot.child = child;
  return new Promise((resolve, reject) => {
    function settle(reply: Reply): void {
      clearTimeout(deadline);
      child.off('message', settle).off('exit', died).off('error', died);
      if ('error' in reply) reject(new Error(reply.error));
      else resolve(reply.result);
    }
    // A worker stuck on a dead mount may not even die, so nothing waits for that.
    function abandon(error: string): void {
      dismiss(slot);
      settle({ error });
    }
    const died = (): void => abandon('The worker process ended unexpectedly.');
    const deadline = setTimeout(abandon, deadlineMs, `Gave up after ${deadlineMs / 1000} seconds.`);
    child.on('message', settle).on('exit', died).on('error', died).send(message);
  });
}

/**
 * Processes that walk trees. Threads would not do, since they share one uid and one working directory.
 * Each starts when first needed and ends when idle.
 */
export function createPool(size: number): Pool {
  const slots = Array.from({ length: size }, (): Slot => ({}));
  const free = [...slots];
  const waiting: ((slot: Slot) => void)[] = [];
  let isStopped = false;

  function giveBack(slot: Slot): void {
    slot.idleTimer = setTimeout(dismiss, IDLE_MS, slot).unref();
    const next = waiting.shift();
    if (next) next(slot);
    else free.push(slot);
  }

  return {
    size,
    async lease(work) {
      const slot = free.pop() ?? (await new Promise<Slot>((resolve) => waiting.push(resolve)));
      clearTimeout(slot.idleTimer);
      async function ask(task: string, request: unknown, deadlineMs = DEADLINE_MS): Promise<unknown> {
        if (isStopped) throw new Error('Storage is stopping.');
        return send(slot, { task, request }, deadlineMs);
      }
      return work(ask as Ask).finally(() => giveBack(slot));
    },
    async stop() {
      isStopped = true;
      slots.forEach(dismiss);
    },
  };
}
