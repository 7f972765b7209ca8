import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { shippedFile } from '#shared/package-root.ts';
import { errorCode, Problem } from '#shared/problem.ts';
import type { Answer, Question } from './waits.ts';

const MAX_QUEUED = 8;
const MAX_QUEUED_PER_USER = 2;
const TIMEOUT_MS = 20_000;
const MAX_HEAP_MB = 512;

/** A thread for each forecast, so that an idle scheduler carries none of its memory. */
export async function inThread(question: Question): Promise<Answer> {
  const worker = new Worker(shippedFile('dist/node/forecast-worker.js'), {
    workerData: question,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
  });
  try {
    const [answer] = await once(worker, 'message', { signal: AbortSignal.timeout(TIMEOUT_MS) });
    return answer;
  } catch (error) {
    if (!['ABORT_ERR', 'ERR_WORKER_OUT_OF_MEMORY'].includes(errorCode(error) ?? '')) throw error;
    throw new Problem(422, 'forecast_too_large', 'This load could not be simulated in time. Try fewer students.');
  } finally {
    await worker.terminate();
  }
}

/** Runs forecasts one at a time, and turns callers away when too many wait. */
export class Workshop {
  readonly #askers: (string | null)[] = [];
  #last: Promise<unknown> = Promise.resolve();

  /** `login` is null for staff tokens, which may fill the queue. */
  run<T>(login: string | null, forecast: () => Promise<T>): Promise<T> {
    const askers = this.#askers;
    const own = login === null ? 0 : askers.filter((asker) => asker === login).length;
    if (askers.length >= MAX_QUEUED || own >= MAX_QUEUED_PER_USER) {
      throw new Problem(429, 'too_many_forecasts', 'Other forecasts are being worked out. Try again in a few seconds.');
    }
    askers.push(login);
    const answer = this.#last.then(forecast).finally(() => askers.shift());
    this.#last = answer.catch(() => {});
    return answer;
  }
}
