import { statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { byId, distinct, mustGet } from '#shared/collections.ts';
import { isAnyOf, upsertRows } from '#shared/db/rows.ts';
import { type Context, findSite } from '../context.ts';
import { clockDoubt } from '../deletion/clock.ts';
import type { Db, Directory } from '../tables.ts';
import { trackVolumes, type Volumes } from '../volumes/store.ts';
import { furnish, stage } from './carry-out.ts';
import { decide, hasEnded, type Surroundings } from './decide.ts';
import { markWhere } from './dirty.ts';
import { loadAllotments, loadDirectories, loadWanted } from './load.ts';
import { finishMove, look } from './moves.ts';
import { asksForSpace, withinTotals } from './total.ts';
import { settingOf, type Wanted } from './wanted.ts';

/** Small enough that the system calls for one batch do not hold up requests. */
const BATCH = 1200;

const store = (db: Db, rows: Directory[]): Promise<void> => upsertRows(db, 'directory', rows, { key: ['id'] });

export async function forget(db: Db, ids: number[]): Promise<void> {
  if (ids.length === 0) return;
  await db.deleteFrom('usage').where(isAnyOf('directoryId', ids)).execute();
  await db.deleteFrom('forecast').where(isAnyOf('directoryId', ids)).execute();
  await db.deleteFrom('directory').where(isAnyOf('id', ids)).execute();
}

function canRename(volumes: Volumes, fromRoot: string, toRoot: string): boolean {
  const [from, to] = [fromRoot, toRoot].map((root) => statSync(root, { throwIfNoEntry: false })?.dev);
  return volumes.get(fromRoot)?.mountPoint === volumes.get(toRoot)?.mountPoint && (to === undefined || from === to);
}

async function decideAll(
  db: Db,
  wanted: Wanted[],
  stored: Map<number, Directory>,
  volumes: Volumes,
  now: Date,
): Promise<Directory[]> {
  const occupied = wanted.map(({ path }) => path);
  const occupants = await db
    .selectFrom('directory')
    .select(['path', 'id'])
    .where(isAnyOf('path', occupied))
    .where('state', '=', 'live')
    .execute();
  const takenBy = new Map(occupants.map(({ path, id }) => [path, id]));
  const around: Surroundings = {
    now,
    isClockTrusted: !wanted.some((each) => hasEnded(each, now)) || (await clockDoubt(db)) === null,
    look,
    isTaken: (path, id) => (takenBy.get(path) ?? id) !== id,
    isArea: (root) => volumes.has(root),
    absenceOf: (root) => volumes.get(root)?.absence ?? null,
    canRename: (from, to) => canRename(volumes, from, to),
  };
  const asking = wanted.filter((each) => asksForSpace(each, stored.get(each.id)));
  const allotments = await loadAllotments(db, distinct(asking.flatMap(({ courseId }) => courseId ?? [])));
  return withinTotals(wanted, stored, allotments).flatMap((each) => {
    const row = decide(stored.get(each.id), each, around);
    if (row?.move || row?.state === 'live') takenBy.set(row.move?.path ?? row.path, row.id);
    return row ?? [];
  });
}

async function reconcileGroup(context: Context, wanted: Wanted[], volumes: Volumes, now: Date): Promise<void> {
  if (wanted.length === 0) return;
  const { db } = context;
  const isReachable = ({ root }: Directory): boolean => !volumes.get(root)?.absence;
  const before = byId(
    await loadDirectories(
      db,
      wanted.map(({ id }) => id),
    ),
  );
  const stored = byId([...before.values()].map((row) => ({ ...row })));
  for (const row of stored.values()) if (isReachable(row)) finishMove(row, now);

  const rows = await decideAll(db, wanted, stored, volumes, now);
  const batch = { rows, wanted: byId(wanted), volumes };
  await stage(db, batch);
  const moving = rows.filter((row) => row.move && isReachable(row));
  const made = moving.filter(({ state }) => state === 'pending');
  const intents = new Set([...moving, ...rows.filter(({ links }) => links.length > 0)]);
  await store(db, [...intents]);
  for (const row of moving) finishMove(row, now);
  await furnish(batch);

  const kept = byId(rows);
  const dropped = [...before.keys()].filter((id) => !kept.has(id));
  const changed = rows.filter((row) => intents.has(row) || !isDeepStrictEqual(row, before.get(row.id)));
  const unused = made.map(({ id }) => ({ directoryId: id, usedBytes: 0, measuredAt: now, costMs: null }));
  await Promise.all([
    store(db, changed),
    forget(db, dropped),
    upsertRows(db, 'usage', unused, { key: ['directoryId'] }),
  ]);

  const vacated = [...before.values()].filter(({ id, state }) => state === 'live' && kept.get(id)?.state !== 'live');
  if (vacated.length > 0)
    await markWhere(
      db,
      isAnyOf(
        'path',
        vacated.map(({ path }) => path),
      ),
      'pending',
    );
  if (dropped.length > 0 || changed.some(({ id }) => before.has(id))) context.standingsChanged();
  const troubled = changed.filter(({ id, problem }) => problem && problem !== before.get(id)?.problem);
  if (troubled[0]) {
    const { path } = mustGet(batch.wanted, troubled[0].id);
    context.log.warn({ count: troubled.length, path, problem: troubled[0].problem }, 'directories need attention');
  }
}

/** Works off the oldest marks, and says whether more may be left. The caller holds the directory lock. */
export async function reconcileBatch(context: Context): Promise<boolean> {
  const { db, stateDir } = context;
  const marks = await db.selectFrom('dirty').selectAll().orderBy('id').limit(BATCH).execute();
  const site = marks.length > 0 ? await findSite(db) : undefined;
  if (!site) return false;

  const now = new Date();
  const volumes = await trackVolumes(context, site);
  const wanted = await loadWanted(
    db,
    settingOf(site, stateDir, now),
    distinct(marks.map(({ directoryId }) => directoryId)),
  );
  // What has ended goes first, since what is new may need its name.
  await reconcileGroup(
    context,
    wanted.filter((each) => hasEnded(each, now)),
    volumes,
    now,
  );
  await reconcileGroup(
    context,
    wanted.filter((each) => !hasEnded(each, now)),
    volumes,
    now,
  );
  await db
    .deleteFrom('dirty')
    .where(
      isAnyOf(
        'id',
        marks.map(({ id }) => id),
      ),
    )
    .execute();
  return true;
}

/** Brings every marked directory in line with the state tables. A mark goes only once its work is done. */
export async function reconcile(context: Context): Promise<void> {
  while (await context.exclusively(() => reconcileBatch(context)));
}
