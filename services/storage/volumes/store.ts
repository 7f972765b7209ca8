import { sql } from 'kysely';
import type { SiteDocument } from '#policy/site.ts';
import { indexBy } from '#shared/collections.ts';
import { upsertRows } from '#shared/db/rows.ts';
import type { Context } from '../context.ts';
import type { Db, KnownVolume } from '../tables.ts';
import { prepareRoot } from './backstage.ts';
import { inspectVolumes, type Volume } from './inspect.ts';

export type Volumes = Map<string, Volume>;

const loadKnown = (db: Db): Promise<KnownVolume[]> => db.selectFrom('volume').selectAll().execute();

const remember = (db: Db, { root, area, mountPoint, marker }: KnownVolume): Promise<void> =>
  upsertRows(db, 'volume', [{ root, area, mountPoint, marker }], { key: ['root'] });

/** The volumes by root. */
export async function loadVolumes(
  { db, stateDir }: Pick<Context, 'db' | 'stateDir'>,
  site: SiteDocument,
): Promise<Volumes> {
  return indexBy(await inspectVolumes(site, stateDir, await loadKnown(db)), ({ root }) => root);
}

/** An admin has moved or copied a whole area, and its marker has turned up at the new path. */
async function follow(db: Db, from: KnownVolume, to: Volume): Promise<void> {
  await db.transaction().execute(async (trx) => {
    await trx
      .updateTable('directory')
      .set({ root: to.root, path: sql`${to.root} || substr(path, length(root) + 1)`, quotaDriver: null })
      .where('root', '=', from.root)
      .execute();
    await trx.deleteFrom('volume').where('root', '=', from.root).execute();
    await remember(trx, to);
  });
}

/** Loads the volumes and brings what is known of them up to date. The caller holds the directory lock. */
export async function trackVolumes({ db, stateDir }: Context, site: SiteDocument): Promise<Volumes> {
  const known = await loadKnown(db);
  const volumes = indexBy(await inspectVolumes(site, stateDir, known), ({ root }) => root);
  for (const volume of volumes.values()) {
    const { root, marker, mountPoint, isCurrent, absence } = volume;
    const before = known.find((each) => each.root === root);
    const origin = known.find((each) => marker !== null && each.marker === marker && each.root !== root);
    if (!isCurrent) {
      if (await db.selectFrom('directory').select('id').where('root', '=', root).limit(1).executeTakeFirst()) continue;
      await db.deleteFrom('volume').where('root', '=', root).execute();
      volumes.delete(root);
    } else if (absence === null && origin && !before?.marker) {
      await follow(db, origin, volume);
    } else if (absence === null && (before?.marker !== marker || before.mountPoint !== mountPoint)) {
      await remember(db, volume);
    }
  }
  return volumes;
}

/** Readies a present volume for a first, or any further, directory. */
export async function claim(db: Db, volume: Volume): Promise<void> {
  const marker = await prepareRoot(volume.root, volume.area);
  if (marker === volume.marker) return;
  await remember(db, { ...volume, marker });
  volume.marker = marker;
}
