import { randomUUID } from 'node:crypto';
import { renameSync } from 'node:fs';
import { lstat, readdir, rm } from 'node:fs/promises';
import { sql } from 'kysely';
import type { AccountsApi } from '#api/accounts.ts';
import type { SiteDocument } from '#policy/site.ts';
import { distinct } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { audit } from '#shared/events/outbox.ts';
import { SYSTEM } from '#shared/http/caller.ts';
import { errorMessage } from '#shared/problem.ts';
import { type Context, findSite } from '../context.ts';
import { idsOf } from '../directories/ids.ts';
import { look } from '../directories/moves.ts';
import { reconcileBatch } from '../directories/reconcile.ts';
import { forget } from '../directories/store.ts';
import { targetOf } from '../quotas/apply.ts';
import type { Db, Directory } from '../tables.ts';
import type { Pool } from '../tree/pool.ts';
import { backstage } from '../volumes/backstage.ts';
import { flushRenames } from '../volumes/flush.ts';
import type { Volume } from '../volumes/inspect.ts';
import { loadVolumes } from '../volumes/store.ts';
import { keepForMs } from './guards.ts';
import { loadHalts, stopsEverything, UNEXPLAINED } from './halts.ts';

const BATCH = 500;

type Due = Directory & { login: string | null; erased: boolean | null; tag: string | null };

function loadDue(db: Db, setAsideBefore: Date, afterId: number, sparesUnexplained: boolean): Promise<Due[]> {
  return db
    .selectFrom('directory')
    .leftJoin('person', 'person.id', 'directory.personId')
    .leftJoin('course', 'course.id', 'directory.courseId')
    .selectAll('directory')
    .select(['login', 'erased', 'tag'])
    .where(sql<boolean>`state = 'set_aside' and custody = 'full' and hold is null and move is null`)
    .where(sql<boolean>`directory.ends_at <= ${new Date()} and (set_aside_at <= ${setAsideBefore} or erased)`)
    .where(sql<boolean>`not (${sparesUnexplained} and ${UNEXPLAINED})`)
    .where('directory.id', '>', afterId)
    .orderBy('directory.id')
    .limit(BATCH)
    .execute();
}

/** This service's copy of the memberships could be behind, so accounts itself has the last word. */
async function confirmEnded({ peer }: Context, due: Due[]): Promise<Due[]> {
  const isPersonal = ({ courseId, erased }: Due): boolean => courseId === null || erased === true;
  const body = {
    personIds: distinct(due.filter(isPersonal).flatMap(({ personId }) => personId ?? [])),
    courseIds: distinct(due.flatMap(({ courseId }) => courseId ?? [])),
  };
  const { personIds, courseIds } = await peer<AccountsApi>('accounts')('POST /internal/ended', { body });
  return due.filter((row) =>
    isPersonal(row) ? personIds.includes(row.personId ?? -1) : courseIds.includes(row.courseId ?? -1),
  );
}

async function keep(db: Db, ids: number[], problem: string): Promise<void> {
  await db.updateTable('directory').set({ problem }).where(isAnyOf('id', ids)).execute();
}

/** The point of no return. From here on nothing refers to the trees, and their owners would get fresh ones. */
async function condemn({ db, log }: Context, due: Due[]): Promise<void> {
  const rows: Due[] = [];
  const trashed: string[] = [];
  for (const row of due) {
    const { id, root, path } = row;
    const inTrash = backstage(root, 'trash', `${id}-${randomUUID()}`);
    try {
      if (look(path) === 'directory') renameSync(path, inTrash);
      rows.push(row);
      trashed.push(inTrash);
    } catch (error) {
      await keep(db, [id], errorMessage(error));
    }
  }
  await flushRenames(trashed, log);
  const origin = { requestId: randomUUID(), actor: SYSTEM.name, reason: 'Its time set aside was over.' };
  await db.transaction().execute(async (trx) => {
    await forget(trx, idsOf(rows));
    for (const { id, area, courseId, login, tag } of rows) {
      await audit(trx, origin, {
        action: 'directory.delete',
        subject: login ?? tag ?? String(id),
        courseId,
        details: { id, area },
      });
    }
  });
}

/** Returns the id to go on after, if more may be due. */
async function condemnBatch(context: Context, site: SiteDocument, afterId: number): Promise<number | undefined> {
  const { db } = context;
  while (await reconcileBatch(context));
  const volumes = await loadVolumes(context, site);
  const halts = await loadHalts(db, volumes);
  if (halts.some(stopsEverything)) return undefined;

  const sparesUnexplained = halts.some(({ reason }) => reason === 'too_many');
  const due = await loadDue(db, new Date(Date.now() - keepForMs(site)), afterId, sparesUnexplained);
  const reachable = due.filter(({ root }) => volumes.get(root)?.absence === null);
  if (reachable.length > 0) {
    const ended = await confirmEnded(context, reachable);
    await condemn(context, ended);
    const doubted = idsOf(reachable.filter((row) => !ended.includes(row)));
    await keep(db, doubted, 'It is kept, since accounts does not confirm that access to it has ended.');
  }
  return due.length === BATCH ? due.at(-1)?.id : undefined;
}

async function destroy({ db }: Context, pool: Pool, { root, area, driver }: Volume, name: string): Promise<void> {
  const path = backstage(root, 'trash', name);
  const { uid } = await lstat(path);
  await pool.lease((ask) => ask('remove', { path }));
  const id = Number.parseInt(name, 10);
  const isBack = await db.selectFrom('directory').select('id').where('id', '=', id).executeTakeFirst();
  if (isBack) return;
  await rm(backstage(root, 'census', String(id)), { force: true });
  await driver.release?.([targetOf({ id, area, path, quotaBytes: null }, uid)]);
}

async function nextDue(db: Db, site: SiteDocument): Promise<number> {
  const { rows } = await sql<{ at: Date | null }>`select min(set_aside_at) as at from directory
    where state = 'set_aside' and set_aside_at > ${new Date(Date.now() - keepForMs(site))}`.execute(db);
  return (rows[0]?.at?.getTime() ?? Infinity) + keepForMs(site);
}

/** Deletes what has been set aside for long enough. Returns the milliseconds until more is due. */
export async function reap(context: Context, pool: Pool): Promise<number> {
  const site = await findSite(context.db);
  if (!site) return Infinity;
  const dueAt = await nextDue(context.db, site);
  for (let afterId: number | undefined = 0; afterId !== undefined;) {
    const from: number = afterId;
    afterId = await context.exclusively(() => condemnBatch(context, site, from));
  }
  for (const volume of (await loadVolumes(context, site)).values()) {
    if (volume.absence || volume.marker === null) continue;
    for (const name of await readdir(backstage(volume.root, 'trash')).catch(() => [])) {
      await destroy(context, pool, volume, name).catch((error) => {
        context.log.error({ err: error, path: backstage(volume.root, 'trash', name) }, 'could not delete a directory');
      });
    }
  }
  return dueAt - Date.now();
}
