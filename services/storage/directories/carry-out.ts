import { closeSync } from 'node:fs';
import { dirname } from 'node:path';
import { indexBy, mustGet } from '#shared/collections.ts';
import type { Logger } from '#shared/log.ts';
import { errorCode, errorMessage } from '#shared/problem.ts';
import { isRoot } from '#shared/settings.ts';
import { applyQuotas, targetOf } from '../quotas/apply.ts';
import type { Db, Directory } from '../tables.ts';
import { flushRenames } from '../volumes/flush.ts';
import type { Volume } from '../volumes/inspect.ts';
import { claim, type Volumes } from '../volumes/store.ts';
import { openShared, prepareShelf, removeShelfIfEmpty, setAcls, setOwner } from './access.ts';
import { abandonMove, finishMoves, makePlain, mendLinks, removeDeadLinks } from './moves.ts';
import type { Wanted } from './wanted.ts';

export interface Batch {
  rows: Directory[];
  wanted: Map<number, Wanted>;
  volumes: Volumes;
}

async function stageOn(db: Db, volume: Volume, rows: Directory[], wanted: Batch['wanted']): Promise<void> {
  await claim(db, volume);
  const shelves = indexBy(rows, ({ id }) => dirname(mustGet(wanted, id).name));
  for (const [name, { id }] of shelves) {
    const { shelf } = mustGet(wanted, id);
    if (shelf) prepareShelf(volume.root, `${volume.root}/${name}`, shelf);
  }
  const fresh = rows.filter(({ state }) => state === 'pending');
  if (volume.driver.make) await volume.driver.make(fresh.map((row) => targetOf(row, null)));
  else for (const { path } of fresh) makePlain(path);
  for (const { id, path } of fresh) setOwner(path, mustGet(wanted, id).access);
}

/** Makes new directories backstage, and readies the places that directories or their links are about to go to. */
export async function stage(db: Db, { rows, wanted, volumes }: Batch): Promise<void> {
  for (const volume of volumes.values()) {
    const isLinkedHere = ({ id, links }: Directory): boolean =>
      links.length > 0 && mustGet(wanted, id).root === volume.root;
    const arriving = rows.filter((row) => row.move?.root === volume.root || isLinkedHere(row));
    if (arriving.length === 0 || volume.absence) continue;
    await stageOn(db, volume, arriving, wanted).catch((error) => {
      for (const row of arriving) abandonMove(row, error);
    });
  }
}

/** Tidies the links of each directory that has some, unless a volume is missing at either end. */
function tidyLinks({ rows, wanted, volumes }: Batch, tidy: (row: Directory) => void): void {
  for (const row of rows.filter(({ links }) => links.length > 0)) {
    if ([row.root, mustGet(wanted, row.id).root].some((root) => volumes.get(root)?.absence)) continue;
    try {
      tidy(row);
    } catch (error) {
      // A former area's root may be gone altogether, and the way from there with it.
      if (errorCode(error) !== 'ENOENT') row.problem = errorMessage(error);
    }
  }
}

export const movable = ({ rows, volumes }: Batch): Directory[] =>
  rows.filter(({ move, root }) => move !== null && !volumes.get(root)?.absence);

/** Finishes the moves that a crash cut short and clears dead links, so that deciding can go by what is on disk. */
export async function recover(batch: Batch, now: Date, log: Logger): Promise<void> {
  await flushRenames(finishMoves(movable(batch), now, { wasInterrupted: true }), log);
  tidyLinks(batch, removeDeadLinks);
}

function tidyShelves({ rows, wanted }: Batch): void {
  const gone = rows.filter(({ state }) => state === 'set_aside').map(({ id }) => mustGet(wanted, id));
  for (const [path, { shelf }] of indexBy(gone, (each) => dirname(each.path)))
    if (shelf) removeShelfIfEmpty(path, shelf);
}

async function grantAccess({ rows, wanted, volumes }: Batch): Promise<void> {
  if (!isRoot()) return;
  const lacking = rows.filter(
    ({ state, needsAcl, root }) => state === 'live' && needsAcl && !volumes.get(root)?.absence,
  );
  const fail = (row: Directory, error: unknown): void => {
    row.problem = `Its ACL is not set. ${errorMessage(error)}`;
  };
  for (const group of Map.groupBy(lacking, ({ root }) => root).values()) {
    const opened = group.flatMap((row) => {
      const { access } = mustGet(wanted, row.id);
      try {
        return { row, acl: access.acl, fd: openShared(row.path, access) };
      } catch (error) {
        fail(row, error);
        return [];
      }
    });
    try {
      await setAcls(opened);
      for (const { row } of opened) row.needsAcl = false;
    } catch (error) {
      for (const { row } of opened) fail(row, error);
    } finally {
      for (const { fd } of opened) closeSync(fd);
    }
  }
}

/** Gives directories that are in their place what they still lack. A failure is noted in the row, and tried again later. */
export async function furnish(batch: Batch): Promise<void> {
  tidyLinks(batch, mendLinks);
  tidyShelves(batch);
  await grantAccess(batch);
  await applyQuotas(batch.rows, batch.volumes, ({ id }) => mustGet(batch.wanted, id).access.uid);
}
