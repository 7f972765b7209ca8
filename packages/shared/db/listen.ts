import pg from 'pg';
import type { Logger } from '../log.ts';
import { startLoop } from '../loop.ts';

export interface Notifications {
  /** Calls back on each NOTIFY, and on reconnecting, when some may have been missed. Returns how to unsubscribe. */
  on(channel: string, callback: () => void): () => void;
  stop(): Promise<void>;
}

/** Holds one LISTEN connection. A notification is only a wake-up: listeners read the truth from tables. */
export function listenForNotifications(options: pg.ClientConfig, log: Logger): Notifications {
  const subscribers = new Map<string, Set<() => void>>();
  let current: { client: pg.Client; channels: Set<string> } | undefined;

  function notify(channel: string): void {
    for (const callback of subscribers.get(channel) ?? []) callback();
  }

  async function connect(): Promise<pg.Client> {
    const client = new pg.Client(options);
    client.on('error', () => {});
    await client.connect();
    client.on('notification', ({ channel }) => notify(channel));
    client.on('end', () => {
      current = undefined;
      loop.wake();
    });
    return client;
  }

  const loop = startLoop({ name: 'listen', everyMs: 60_000, log }, async () => {
    current ??= { client: await connect(), channels: new Set() };
    const { client, channels } = current;
    for (const channel of subscribers.keys()) {
      if (channels.has(channel)) continue;
      await client.query(`listen ${pg.escapeIdentifier(channel)}`);
      channels.add(channel);
      notify(channel);
    }
  });

  return {
    on(channel, callback) {
      const callbacks = subscribers.getOrInsert(channel, new Set()).add(callback);
      loop.wake();
      return () => callbacks.delete(callback);
    },
    async stop() {
      await loop.stop();
      await current?.client.end();
    },
  };
}
