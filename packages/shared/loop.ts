import type { Logger } from './log.ts';

export interface Loop {
  /** Asks for a pass now, or straight after the one under way. */
  wake(): void;
  stop(): Promise<void>;
}

export interface LoopOptions {
  name: string;
  everyMs: number;
  log: Logger;
}

const RETRY_MS = 1000;

/**
 * Runs `pass` at once, then whenever woken and at least every `everyMs`, never twice at a time. A pass may return
 * the milliseconds until it is next needed. One that throws is logged and tried again.
 */
export function startLoop({ name, everyMs, log }: LoopOptions, pass: () => Promise<unknown>): Loop {
  let isStopped = false;
  let isWanted = false;
  let running: Promise<void> | undefined;
  let timer: NodeJS.Timeout | undefined;

  async function run(): Promise<void> {
    let nextMs = everyMs;
    while (isWanted && !isStopped) {
      isWanted = false;
      try {
        const asked = await pass();
        nextMs = typeof asked === 'number' ? asked : everyMs;
      } catch (error) {
        log.error({ err: error, loop: name }, 'pass failed');
        nextMs = RETRY_MS;
        break;
      }
    }
    running = undefined;
    if (!isStopped) timer = setTimeout(wake, Math.max(0, Math.min(nextMs, everyMs)));
  }

  function wake(): void {
    isWanted = true;
    clearTimeout(timer);
    running ??= Promise.resolve().then(run);
  }

  wake();
  return {
    wake,
    async stop(): Promise<void> {
      isStopped = true;
      clearTimeout(timer);
      await running;
    },
  };
}
