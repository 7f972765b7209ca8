import { PassThrough, type Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { sql } from 'kysely';
import type { JobFilters } from '#api/scheduler/jobs.ts';
import type { Caller } from '#shared/http/caller.ts';
import { type Loop, startLoop } from '#shared/loop.ts';
import type { Context } from '../context.ts';
import type { Engine } from '../engines/engine.ts';
import type { Db } from '../tables.ts';
import { filteredJobs } from './filters.ts';
import { JOBS_CHANNEL } from './migration.ts';
import { viewerOf } from './view.ts';

const HEARTBEAT_MS = 15_000;
/** However busy the queue, changes are looked for no more often than this. */
const PAUSE_MS = 100;
const PAGE = 200;

async function latestRevision(db: Db): Promise<number> {
  const { rows } = await sql<{ revision: number | null }>`select max(revision) as revision from job`.execute(db);
  return rows[0]?.revision ?? 0;
}

/** Job changes as server-sent events. An event's id is the job's revision, so a client can resume from any. */
export class ChangeStreams {
  readonly #context: Context;
  readonly #engine: Engine;
  readonly #open = new Map<Loop, JobFilters>();
  readonly #dispatcher: Loop;
  readonly #unsubscribe: () => void;
  #dispatched: number | undefined;

  constructor(context: Context, engine: Engine) {
    this.#context = context;
    this.#engine = engine;
    this.#dispatcher = startLoop({ name: 'job changes', everyMs: 3_600_000, log: context.log }, () => this.#dispatch());
    this.#unsubscribe = context.notifications.on(JOBS_CHANNEL, this.#dispatcher.wake);
  }

  /** Wakes only the streams that a change may concern: most follow one person or one job. */
  async #dispatch(): Promise<void> {
    if (this.#open.size === 0) {
      this.#dispatched = undefined;
      return;
    }
    const { db } = this.#context;
    const [since, latest] = [this.#dispatched, await latestRevision(db)];
    const { rows } = await sql<{ login: string; number: number }>`
      select distinct login, number from job join person on person.id = person_id
      where revision > ${since ?? latest}`.execute(db);
    this.#dispatched = latest;
    const [logins, numbers] = [new Set(rows.map(({ login }) => login)), new Set(rows.map(({ number }) => number))];
    for (const [loop, { user, array, id = array }] of this.#open) {
      const isConcerned = (!user || logins.has(user.toLowerCase())) && (!id || numbers.has(Number.parseInt(id, 10)));
      if (since === undefined || isConcerned) loop.wake();
    }
    await delay(PAUSE_MS);
  }

  /** Sends each job that has changed after revision `after`, or from now on, as it is when it is sent. */
  async open(filters: JobFilters, caller: Caller, after: number | undefined): Promise<Readable> {
    const { db, log } = this.#context;
    const openedAt = await latestRevision(db);
    const jobs = await filteredJobs(db, filters, caller, openedAt);
    let sent = Math.min(after ?? openedAt, openedAt);
    let writtenAtMs = 0;

    const stream = new PassThrough();
    function write(text: string): void {
      writtenAtMs = Date.now();
      stream.write(text);
    }
    // The first bytes send the headers on their way, and give the client a place to resume from.
    write(`id: ${sent}\n\n`);

    const loop = startLoop({ name: 'job stream', everyMs: HEARTBEAT_MS, log }, async () => {
      if (stream.writableNeedDrain) return HEARTBEAT_MS;
      const latest = await latestRevision(db);
      const changed = await jobs
        .where('revision', '>', sent)
        .where('revision', '<=', latest)
        .orderBy('revision')
        .limit(PAGE)
        .execute();
      const view = await viewerOf(db, changed, caller, this.#engine);
      for (const job of changed) write(`id: ${job.revision}\nevent: job\ndata: ${JSON.stringify(view(job))}\n\n`);
      sent = changed[PAGE - 1]?.revision ?? latest;
      if (Date.now() - writtenAtMs >= HEARTBEAT_MS) write(': still here\n\n');
      return sent < latest ? 0 : writtenAtMs + HEARTBEAT_MS - Date.now();
    });
    this.#open.set(loop, filters);
    stream.on('drain', loop.wake).on('close', () => {
      this.#open.delete(loop);
      void loop.stop();
    });
    return stream;
  }

  async stop(): Promise<void> {
    this.#unsubscribe();
    await Promise.all([this.#dispatcher, ...this.#open.keys()].map((loop) => loop.stop()));
  }
}
