import { statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { byId, distinct, mustGet } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { type Context, findSite } from '../context.ts';
import { clockDoubt } from '../deletion/clock.ts';
import { allOver } from '../lanes.ts';
import type { Db, Directory } from '../tables.ts';
import { isAnyOver } from '../usage/standing.ts';
import { flushRenames } from '../volumes/flush.ts';
import { trackVolumes, type Volumes } from '../volumes/store.ts';
import { type Batch, furnish, movable, recover, stage } from './carry-out.ts';
import { decide, hasEnded, type Surroundings } from './decide.ts';
import { markWhere } from './dirty.ts';
import { idsOf } from './ids.ts';
import { loadAllotments, loadDirectories, loadWanted } from './load.ts';
import { finishMoves, look } from './moves.ts';
import { forget, storeDirectories, storeIntents, storeUnused } from './store.ts';
import { asksForSpace, withinTotals } from './total.ts';
import { settingOf, type Wanted } from './wanted.ts';

/** Small enough that the system calls for one area of a batch do not hold up requests. */
const BATCH = 2400;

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

/** The paths at which a directory, or a link to it, is in the way of another. */
const pathsHeldBy = ({ state, path, links }: Directory): string[] => (state === 'live' ? [path, ...links] : links);

const pathsGivenUp = (before: Directory, after: Directory | undefined): string[] =>
  pathsHeldBy(before).filter((path) => !(after && pathsHeldBy(after).includes(path)));

/** Tells whoever depends on these directories what has become of them. */
async function announce(context: Context, before: Map<number, Directory>, { rows, wanted }: Batch): Promise<void> {
  const after = byId(rows);
  const freePaths = [...before.values()].flatMap((row) => pathsGivenUp(row, after.get(row.id)));
  if (freePaths.length > 0) await markWhere(context.db, isAnyOf('path', freePaths));

  // Working out the standings reads the whole site, and only a directory that is or was over its quota affects them.
  const altered = [...before.values()].filter((row) => !isDeepStrictEqual(row, after.get(row.id)));
  const kept = altered.flatMap(({ id }) => after.get(id) ?? []);
  if (kept.length < altered.length || (await isAnyOver(context.db, [...altered, ...kept]))) context.standingsChanged();

  const troubled = rows.filter(({ id, problem }) => problem && problem !== before.get(id)?.problem);
  if (!troubled[0]) return;
  const { id, problem } = troubled[0];
  context.log.warn({ count: troubled.length, path: mustGet(wanted, id).path, problem }, 'directories need attention');
}

/** Load, decide, store the intent, act, store the outcome. */
async function reconcileGroup(context: Context, wanted: Wanted[], volumes: Volumes, now: Date): Promise<void> {
  const { db, log } = context;
  const before = byId(await loadDirectories(db, idsOf(wanted)));
  const stored = { rows: [...before.values()].map((row) => ({ ...row })), wanted: byId(wanted), volumes };
  await recover(stored, now, log);

  const rows = await decideAll(db, wanted, byId(stored.rows), volumes, now);
  const batch = { ...stored, rows };
  await stage(db, batch);
  const moving = movable(batch);
  const made = moving.filter(({ state }) => state === 'pending');
  const intents = new Set([...moving, ...rows.filter(({ links }) => links.length > 0)]);
  const storeOutcomes = await storeIntents(db, [...intents]);
  const reached = finishMoves(moving, now);
  await furnish(batch);
  await flushRenames(reached, log);

  const kept = new Set(idsOf(rows));
  const dropped = [...before.keys()].filter((id) => !kept.has(id));
  const changed = rows.filter((row) => !intents.has(row) && !isDeepStrictEqual(row, before.get(row.id)));
  await Promise.all([
    storeOutcomes(),
    storeDirectories(db, changed),
    storeUnused(db, idsOf(made), now),
    forget(db, dropped),
  ]);
  await announce(context, before, batch);
}

/** Areas share no path, so one can be at the disk while another waits for Postgres. */
function reconcileAreas(context: Context, wanted: Wanted[], volumes: Volumes, now: Date): Promise<void> {
  const groups = [...Map.groupBy(wanted, ({ area }) => area).values()];
  return allOver(groups.map((group) => reconcileGroup(context, group, volumes, now)));
}

/** Works off the oldest marks, and says whether more are left. The caller holds the directory lock. */
export async function reconcileBatch(context: Context): Promise<boolean> {
  const { db, stateDir } = context;
  const marks = await db.selectFrom('dirty').selectAll().orderBy('id').limit(BATCH).execute();
  const site = marks.length > 0 ? await findSite(db) : undefined;
  if (!site) return false;

  const now = new Date();
  const ids = distinct(marks.map(({ directoryId }) => directoryId));
  const volumes = await trackVolumes(context, site);
  const wanted = await loadWanted(db, settingOf(site, stateDir, now), ids);
  const ended = wanted.filter((each) => hasEnded(each, now));
  const current = wanted.filter((each) => !hasEnded(each, now));
  // What has ended goes first, since what is new may need its name.
  await reconcileAreas(context, ended, volumes, now);
  await reconcileAreas(context, current, volumes, now);
  await db
    .deleteFrom('dirty')
    .where(isAnyOf('id', idsOf(marks)))
    .execute();
  return (await db.selectFrom('dirty').select('id').limit(1).execute()).length > 0;
}

/** Brings every marked directory in line with the state tables. A mark goes only once its work is done. */
export async function reconcile(context: Context): Promise<void> {
  while (await context.exclusively(() => reconcileBatch(context)));
}
