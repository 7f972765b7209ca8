import { Redis, type RedisOptions } from 'ioredis';

export const QUEUE_PREFIX = 'bursar';
const RECONNECT_MS = 250;

/** A connection for BullMQ. `url` may be a socket's path. Commands wait for Redis unless `options` says otherwise. */
export function connectRedis(url: string, options: RedisOptions = {}): Redis {
  const redis = new Redis(url, { maxRetriesPerRequest: null, retryStrategy: () => RECONNECT_MS, ...options });
  // An outage shows in /readyz and in the event lag; each reconnection attempt need not be logged.
  return redis.on('error', () => {});
}

/** What a BullMQ job carries. Its name is the topic, and its id is `SOURCE-ROW`. */
export interface Envelope {
  requestId: string;
  createdAt: number;
  payload: unknown;
}
