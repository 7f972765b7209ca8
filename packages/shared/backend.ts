import type { FastifyRequest } from 'fastify';
import type { Redis } from 'ioredis';
import { type Kysely, sql } from 'kysely';
import { register } from 'prom-client';
import { monitoringOperations } from '#api/monitoring.ts';
import type { Operations } from '#api/operation.ts';
import { outboxOperations } from '#api/outbox.ts';
import type { Client } from '#api/request.ts';
import { connectionOptions, openDatabase } from './db/database.ts';
import { listenForNotifications, type Notifications } from './db/listen.ts';
import { type Serially, serialTransactions } from './db/locks.ts';
import { type Migrations, migrate } from './db/migrate.ts';
import { consumeEvents, type EventHandlers } from './events/consumer.ts';
import type { OutboxTable } from './events/outbox.ts';
import { connectRedis } from './events/redis.ts';
import { type Relay, startRelay } from './events/relay.ts';
import { measureOutbox, outboxHandlers } from './events/undelivered.ts';
import { createApp, listen } from './http/app.ts';
import { serveBundles } from './http/bundles.ts';
import { CALLER_HEADER, type Caller, verifyCaller } from './http/caller.ts';
import { type Handlers, implement } from './http/implement.ts';
import { peerClient } from './http/peers.ts';
import { createLogger, type Logger } from './log.ts';
import { unauthenticated, unavailable } from './problem.ts';
import { addressOf, type Backend, requiredSetting, stateDir } from './settings.ts';

export interface RunningService {
  stop(): Promise<void>;
}

/** What a service behind the gateway is built from. */
export interface BackendParts<Tables> {
  db: Kysely<Tables>;
  /** Runs a transaction with no other writer of this service at work. */
  serially: Serially<Tables>;
  redis: Redis;
  relay: Relay;
  notifications: Notifications;
  log: Logger;
  stateDir: string;
  peer<Ops>(service: Backend): Client<Ops>;
}

export interface Assembly<Name extends Backend, Ops> {
  handlers: Handlers<Ops>;
  events: EventHandlers<Name>;
  /** Loops and the like, stopped in this order before the connections close. */
  running?: RunningService[];
}

export interface BackendDefinition<Name extends Backend, Tables, Ops> {
  name: Name;
  migrations: Migrations;
  operations: Ops;
  /** The services that this one publishes events to. */
  publishesTo: Backend[];
  assemble(parts: BackendParts<Tables>): Promise<Assembly<Name, Ops>>;
}

function signedCaller(secret: string, { headers }: FastifyRequest): Caller | null {
  const signed = verifyCaller(secret, String(headers[CALLER_HEADER]));
  if (!signed) throw unauthenticated('This service answers only through the gateway.');
  return signed.caller;
}

/** Migrates, connects and assembles a service, then takes events and requests. */
export async function startBackend<
  Name extends Backend,
  Tables extends { outbox: OutboxTable },
  Ops extends Operations,
>({
  name,
  migrations,
  operations,
  publishesTo,
  assemble,
}: BackendDefinition<Name, Tables, Ops>): Promise<RunningService> {
  const [databaseUrl, redisUrl, secret] = [
    requiredSetting('DATABASE_URL'),
    requiredSetting('REDIS_URL'),
    requiredSetting('SECRET'),
  ];
  const log = createLogger(name);
  const db = openDatabase<Tables>(databaseUrl, name, log);
  await migrate(db, name, migrations);

  const redis = connectRedis(redisUrl);
  const notifications = listenForNotifications(connectionOptions(databaseUrl, name), log);
  const outboxDb = db as unknown as Kysely<{ outbox: OutboxTable }>;
  const relay = startRelay({ source: name, destinations: publishesTo, db: outboxDb, redis, notifications, log });
  const {
    handlers,
    events,
    running = [],
  } = await assemble({
    db,
    serially: serialTransactions(db, `${name}.write`),
    redis,
    relay,
    notifications,
    log,
    stateDir: stateDir(),
    peer: (service) => peerClient(addressOf(service), secret),
  });
  const worker = consumeEvents(name, events, redis, log);

  const app = createApp(log);
  const identify = (request: FastifyRequest): Caller | null => signedCaller(secret, request);
  implement(app, operations, handlers, identify);
  serveBundles(app, operations, handlers, identify);
  implement(app, monitoringOperations, { 'GET /metrics': () => register.metrics() }, identify);
  implement(app, outboxOperations, outboxHandlers(name, outboxDb, relay), identify);
  measureOutbox(outboxDb);
  app.get('/readyz', async () => {
    await sql`select`.execute(db);
    if (redis.status !== 'ready') throw unavailable('Redis is out of reach, so events wait.');
    return { status: 'ready' };
  });
  await listen(app, name);

  return {
    async stop() {
      await app.close();
      await worker.close();
      for (const part of [...running, relay, notifications]) await part.stop();
      redis.disconnect();
      await db.destroy();
    },
  };
}
