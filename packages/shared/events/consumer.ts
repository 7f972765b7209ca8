import { type Job, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { Histogram } from 'prom-client';
import type { Events, TopicHeardBy } from '#api/events.ts';
import type { Logger } from '../log.ts';
import type { Backend } from '../settings.ts';
import { type Envelope, QUEUE_PREFIX } from './redis.ts';

export interface Delivery {
  /** The id of the request that caused the event. */
  requestId: string;
  log: Logger;
}

/** One handler for each topic that a service hears. An event may come twice or late, so each must be idempotent. */
export type EventHandlers<Service extends Backend> = {
  [T in TopicHeardBy<Service>]: (payload: Events[T], delivery: Delivery) => Promise<void>;
};

const CONCURRENCY = 4;
/** How soon a killed worker's event goes to another. */
const LOCK_MS = 10_000;

const lag = new Histogram({
  name: 'bursar_event_lag_seconds',
  help: 'Time from the commit that caused an event until it was handled.',
  labelNames: ['topic'],
  buckets: [0.01, 0.05, 0.25, 1, 5, 30, 300],
});

export function consumeEvents<Service extends Backend>(
  service: Service,
  handlers: EventHandlers<Service>,
  redis: Redis,
  serviceLog: Logger,
): Worker {
  async function handle({ id, name: topic, data: { payload, requestId, createdAt } }: Job<Envelope>): Promise<void> {
    const log = serviceLog.child({ requestId, eventId: id, topic });
    const handler = handlers[topic as TopicHeardBy<Service>] as (payload: unknown, delivery: Delivery) => Promise<void>;
    try {
      await handler(payload, { requestId, log });
    } catch (error) {
      log.warn({ err: error }, 'event failed');
      throw error;
    }
    lag.observe({ topic }, (Date.now() - createdAt) / 1000);
    log.info('event handled');
  }

  return new Worker<Envelope>(service, handle, {
    connection: redis,
    prefix: QUEUE_PREFIX,
    concurrency: CONCURRENCY,
    lockDuration: LOCK_MS,
    stalledInterval: LOCK_MS / 2,
    maxStalledCount: 100,
    runRetryDelay: 1000,
  }).on('error', () => {});
}
