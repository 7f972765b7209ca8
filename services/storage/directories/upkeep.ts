import { sql } from 'kysely';
import { type Context, findSite } from '../context.ts';
import { advanceClock } from '../deletion/clock.ts';
import type { Db } from '../tables.ts';
import { trackVolumes, type Volumes } from '../volumes/store.ts';
import { markWhere } from './dirty.ts';
import { reconcile } from './reconcile.ts';

const RETRY_MS = 600_000;
/** How soon a volume that is missing is looked for again. */
const ABSENT_MS = 2000;

/** An end that could not be seen to is left to the retries after its first try. */
async function markDue(db: Db, since: Date, now: Date): Promise<void> {
  await markWhere(db, sql`state <> 'set_aside' and ends_at <= ${now} and (problem is null or ends_at > ${since})`);
  await sql`with expired as (delete from quota_exception where ends_at <= ${now} returning directory_id)
    insert into dirty (directory_id) table expired`.execute(db);
}

async function markUnsettled(db: Db, volumes: Volumes): Promise<void> {
  await markWhere(db, sql`problem is not null`);
  for (const { root, driver, absence } of volumes.values()) {
    if (absence) continue;
    await markWhere(
      db,
      sql`root = ${root} and state = 'live' and custody <> 'none' and quota_driver is distinct from ${driver.name}`,
    );
  }
}

async function nextEnd(db: Db, now: Date): Promise<number> {
  const { rows } = await sql<{ at: Date | null }>`select least(
    (select min(ends_at) from directory where state <> 'set_aside' and ends_at > ${now}),
    (select min(ends_at) from quota_exception)) as at`.execute(db);
  return rows[0]?.at?.getTime() ?? Infinity;
}

/**
 * A loop's pass for what no event announces: ends that pass, volumes that come and go, and work that failed or was cut
 * short. It returns the milliseconds until it is next needed.
 */
export function upkeep(context: Context): () => Promise<number> {
  const { db } = context;
  let retried = { circumstances: '', at: 0 };
  let lastPass = new Date();
  return async () => {
    const site = await findSite(db);
    if (!site) return Infinity;
    const isClockTrusted = await advanceClock(db);
    const volumes = await context.exclusively(() => trackVolumes(context, site));
    const seen = [...volumes.values()].map(({ absence, driver }) => [absence, driver.name]);
    const circumstances = JSON.stringify([isClockTrusted, seen]);
    if (circumstances !== retried.circumstances || performance.now() - retried.at > RETRY_MS) {
      await markUnsettled(db, volumes);
      context.standingsChanged();
      retried = { circumstances, at: performance.now() };
    }
    const now = new Date();
    await markDue(db, lastPass, now);
    lastPass = now;
    await reconcile(context);
    return Math.min((await nextEnd(db, now)) - Date.now(), seen.some(([absence]) => absence) ? ABSENT_MS : Infinity);
  };
}
