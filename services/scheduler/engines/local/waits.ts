import { explain } from '../../planning/explain.ts';
import type { Wait } from '../../planning/snapshot.ts';
import { Pace } from './pace.ts';
import type { Queue } from './queue.ts';

/** Up to this many waiting jobs, every answer is worked out afresh after a change. */
const SHORT_QUEUE = 200;

/** Says why jobs wait. That takes a look at the whole queue, so it is done only when asked, and not too often. */
export class Waits {
  readonly #queue: Queue;
  readonly #pace = new Pace(0.05);
  #waits = new Map<string, Wait>();
  #isStale = true;

  constructor(queue: Queue) {
    this.#queue = queue;
  }

  queueChanged(): void {
    this.#isStale = true;
  }

  of(jobId: string): Wait {
    const queue = this.#queue;
    if (this.#isStale && queue.has(jobId) && (queue.waitingCount <= SHORT_QUEUE || this.#pace.restMs === 0)) {
      this.#waits = this.#pace.run(() => explain(queue.snapshot(Date.now())));
      this.#isStale = false;
    }
    const wait = this.#waits.get(jobId) ?? {
      reason: 'It has just joined the queue.',
      position: queue.waitingCount + Number(!queue.has(jobId)),
      expectedStartMs: null,
    };
    return { ...wait, reason: queue.whyPutOff(jobId) ?? wait.reason };
  }
}
