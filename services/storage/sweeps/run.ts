import { setTimeout as delay } from 'node:timers/promises';
import { type Selectable, type SelectQueryBuilder, sql } from 'kysely';
import type { TierDocument } from '#policy/site/storage.ts';
import type { SiteDocument } from '#policy/site.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { errorMessage } from '#shared/problem.ts';
import { type Context, loadSite } from '../context.ts';
import { inLanes } from '../lanes.ts';
import type { Db, Directory, Sweep, Tables } from '../tables.ts';
import type { Pool } from '../tree/pool.ts';
import { claim, trackVolumes, type Volumes } from '../volumes/store.ts';
import type { WatchedFile } from './keep-alive.ts';
import { loadUnfinishedWork, preflight } from './preflight.ts';
import { createRecorder, pruneRecords, type Recorder } from './records.ts';
import { agesCountFrom, tiersOf } from './retention.ts';
import { type Located, type Swept, scratchOf, sweepUser, type Tier, untouched } from './sweep-user.ts';

/** After a restart the scheduler may come up a little later than storage. */
const SCHEDULER_TRIES = 20;
/** More people are under way than there are workers, so that no worker waits for a record to be written. */
const LANES_PER_WORKER = 32;
const PAGE = 500;

/** A hold may be part of an inquiry, so only admins are shown this. */
export const ON_HOLD = 'It is on hold.';

export const sweepable = (db: Db): SelectQueryBuilder<Tables, 'directory', object> =>
  db.selectFrom('directory').where(sql<boolean>`area = 'scratch' and state = 'live' and custody = 'full'`);

async function patientlyLoadWork(context: Context, signal: AbortSignal): Promise<Map<number, Date> | string> {
  for (let tries = 1; ; tries++) {
    const work = await loadUnfinishedWork(context).catch(errorMessage);
    if (typeof work !== 'string') return work;
    if (tries === SCHEDULER_TRIES) return `The scheduler does not say who has unfinished jobs: ${work}`;
    await delay(1000, undefined, { signal });
  }
}

/**
 * Makes the room for censuses, which a volume may lack if its directories are old or adopted. One too full even
 * for that needs its sweep all the more, so a failure stops nothing. The caller holds the directory lock.
 */
async function readyForCensus(context: Context, site: SiteDocument): Promise<void> {
  const { db, log } = context;
  for (const volume of (await trackVolumes(context, site)).values()) {
    const { root, absence } = volume;
    if (absence || !(await sweepable(db).select('id').where('root', '=', root).limit(1).executeTakeFirst())) continue;
    await claim(db, volume).catch((error) => log.warn({ err: error, root }, 'no room for a census'));
  }
}

/** What a sweep goes by from start to end. */
interface Night {
  volumes: Volumes;
  tiers: TierDocument[];
  dryRun: boolean;
  now: Date;
  work: Map<number, Date>;
  recorder: Recorder;
}

type Waiting = Located & Pick<Directory, 'hold'> & { personId: number; fixed: Tier | undefined; isWatched: boolean };

/** Those with no finished record yet. The slowest go first, so that no sweep ends with one worker busy and the rest idle. */
async function loadQueue(db: Db, sweepId: number): Promise<number[]> {
  const done = db
    .selectFrom('sweepRecord')
    .select('personId')
    .where('sweepId', '=', sweepId)
    .where('isDone', '=', true);
  const { ids } = await sweepable(db)
    .leftJoin('usage', 'usage.directoryId', 'directory.id')
    .select(sql<number[]>`coalesce(json_agg(id order by cost_ms desc nulls last, id), '[]')`.as('ids'))
    .where(({ not, exists }) => not(exists(done.where(sql<boolean>`sweep_record.person_id = directory.person_id`))))
    .executeTakeFirstOrThrow();
  return ids;
}

async function loadWaiting(db: Db, sweepId: number, ids: number[]): Promise<Waiting[]> {
  const rows = await sweepable(db)
    .innerJoin('person', 'person.id', 'directory.personId')
    .leftJoin('sweepRecord', (join) => join.onRef('sweepRecord.personId', '=', 'person.id').on('sweepId', '=', sweepId))
    .leftJoin('watch', 'watch.personId', 'person.id')
    .select(['directory.id', 'person.id as personId', 'uid', 'gid', 'root', 'path', 'hold'])
    .select(['usedBytes', 'maxAgeSeconds', 'changedBefore', sql<boolean>`seen_at is not null`.as('isWatched')])
    .where(isAnyOf('directory.id', ids))
    .orderBy(sql`array_position(${ids}, directory.id)`)
    .execute();
  return rows.map(({ usedBytes, maxAgeSeconds, changedBefore, ...person }) => ({
    fixed: usedBytes === null ? undefined : { usedBytes, maxAgeSeconds, changedBefore },
    ...person,
  }));
}

/** A page at a time, so that a large site takes no more memory than a small one. */
async function* inTurn(db: Db, sweepId: number, queue: number[]): AsyncGenerator<Waiting> {
  for (let at = 0; at < queue.length; at += PAGE) yield* await loadWaiting(db, sweepId, queue.slice(at, at + PAGE));
}

async function loadWatched(db: Db, { personId, isWatched }: Waiting): Promise<WatchedFile[]> {
  if (!isWatched) return [];
  const watch = await db.selectFrom('watch').select('files').where('personId', '=', personId).executeTakeFirst();
  return watch?.files ?? [];
}

async function sweepOne(db: Db, pool: Pool, person: Waiting, night: Night): Promise<Swept> {
  const { personId, root, hold, fixed } = person;
  const { volumes, tiers, dryRun, now, work, recorder } = night;
  const excuse = volumes.get(root)?.absence ?? (hold === null ? null : ON_HOLD);
  if (excuse) return untouched(excuse);
  const scratch = scratchOf(person, volumes, agesCountFrom(now, work.get(personId)));
  if (dryRun) return pool.lease((ask) => sweepUser(ask, scratch, { tiers, dryRun }));

  const watched = await loadWatched(db, person);
  const commit = (tier: Tier): Promise<boolean> => recorder.fix({ personId, ...tier });
  return pool.lease((ask) => sweepUser(ask, { watched, fixed, ...scratch }, { tiers, dryRun, commit }));
}

/** Sweeps everyone who has no finished record yet, and returns why it could not, if so. */
async function sweepAll(
  context: Context,
  pool: Pool,
  { id, dryRun, startedAt, usersDone }: Selectable<Sweep>,
  signal: AbortSignal,
): Promise<string | null> {
  const { db } = context;
  const site = await loadSite(db);
  if (!dryRun) await context.exclusively(() => readyForCensus(context, site));
  const { volumes, obstacle } = await preflight(context, site, dryRun);
  if (obstacle) return obstacle;
  const work = await patientlyLoadWork(context, signal);
  if (typeof work === 'string') return work;

  const queue = await loadQueue(db, id);
  await db
    .updateTable('sweep')
    .set({ users: usersDone + queue.length })
    .where('id', '=', id)
    .execute();
  // A sweep that was asked for while the clock was ahead must not bring that time with it.
  const now = new Date(Math.min(startedAt.getTime(), Date.now()));
  const recorder = createRecorder(db, id, dryRun);
  const night = { volumes, tiers: tiersOf(site), dryRun, now, work, recorder };
  await inLanes(inTurn(db, id, queue), pool.size * LANES_PER_WORKER, async (person) => {
    const swept = await sweepOne(db, pool, person, night);
    // Stopping kills the workers, and that is no verdict on this person's files.
    signal.throwIfAborted();
    await recorder.finish({ personId: person.personId, ...swept });
  });
  // Someone may have left meanwhile.
  await db.updateTable('sweep').set({ users: sql`users_done` }).where('id', '=', id).execute();
  return null;
}

/** Runs a sweep, or goes on with one that was interrupted. If this throws, the sweep stays to be taken up again. */
export async function runSweep(
  context: Context,
  pool: Pool,
  sweep: Selectable<Sweep>,
  signal: AbortSignal,
): Promise<void> {
  const { db, log } = context;
  const error = await sweepAll(context, pool, sweep, signal);
  // One night adds too little for Postgres to look again by itself. It would take this sweep for empty, and sort all of
  // it for each page of its report.
  await sql`analyze sweep_record`.execute(db);
  const ended = await db
    .updateTable('sweep')
    .set({ state: error ? 'failed' : 'done', error, endedAt: new Date() })
    .where('id', '=', sweep.id)
    .returningAll()
    .executeTakeFirst();
  log[error ? 'error' : 'info']({ sweep: ended }, error ? 'sweep refused' : 'sweep done');
  await pruneRecords(db, sweep.id);
}
