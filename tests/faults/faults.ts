import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as lasting } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { until } from '../support/wait.ts';

/** Keeps a copy of every event that accounts publishes, for `replayEvents`. */
export const recordEvents = ({ sql }) =>
  sql(`
    create table public.past_event (n serial, destination text, topic text, payload json, request_id text);
    create function public.keep_event() returns trigger language plpgsql as $$ begin
      insert into public.past_event (destination, topic, payload, request_id)
      values (new.destination, new.topic, new.payload, new.request_id);
      return null;
    end $$;
    create trigger keep after insert on accounts.outbox for each row
      when (new.request_id <> 'replayed') execute function public.keep_event()`);

/** Signals a process, waiting first if it is between a death and its restart. */
const signal = (pidOf, name) =>
  until('the process is there', () => [pidOf()].find((pid) => pid > 1 && process.kill(pid, name)));

async function kill(pidOf) {
  const pid = await signal(pidOf, 'SIGKILL');
  await until('the process is restarted', () => pidOf() !== pid);
}

async function freeze(pidOf, ms) {
  const pid = await signal(pidOf, 'SIGSTOP');
  await lasting(ms);
  process.kill(pid, 'SIGCONT');
}

async function emptyRedis({ redisUrl }) {
  const redis = new Redis(redisUrl).on('error', () => {});
  await redis.flushall().finally(() => redis.disconnect());
}

async function fillDisk({ dir }, ms) {
  const ballast = join(dir, 'ballast');
  spawnSync('dd', ['if=/dev/zero', `of=${ballast}`, 'bs=1M']);
  await lasting(ms);
  rmSync(ballast);
}

/** Sends old events again, newest first. */
const replayEvents = ({ sql }, salt) =>
  until('the events are queued', () =>
    sql(
      `insert into accounts.outbox (destination, topic, payload, request_id)
       select destination, topic, payload, 'replayed'
       from (select * from public.past_event order by md5(n || $1) limit 20) as some_events order by n desc`,
      [salt],
    ),
  );

/** Each kind of fault, by name. */
export function faultsOf(installation, random) {
  const processes = Object.entries(installation.pids);
  return [
    ...processes.map(([name, pidOf]) => [`kill ${name}`, () => kill(pidOf)]),
    ['freeze a process', () => freeze(random.pick(processes)[1], random.between(300, 2500))],
    ['empty Redis', () => emptyRedis(installation)],
    ['fill the disk', () => fillDisk(installation, random.between(300, 1500))],
    ['repeat and reorder events', () => replayEvents(installation, String(random.between(0, 1e6)))],
  ];
}
