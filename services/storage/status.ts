import { sql } from 'kysely';
import { Gauge } from 'prom-client';
import type { Finding } from '#api/finding.ts';
import { HALT_REASONS, type Halt, type StorageStatus, type VolumeView } from '#api/storage/directories.ts';
import { batched } from '#shared/batched.ts';
import { type Context, findSite, loadSite } from './context.ts';
import { loadHalts } from './deletion/halts.ts';
import { findingsOn } from './findings.ts';
import { nextSweepAt } from './sweeps/sweeper.ts';
import type { Db } from './tables.ts';
import { fillOf, type Volume } from './volumes/inspect.ts';
import { loadVolumes } from './volumes/store.ts';

const REMEDIES: Record<Halt['reason'], string> = {
  not_mounted: 'Mount it. If it is gone for good: DELETE /v1/storage/halts/not_mounted?area=AREA.',
  clock_jumped: 'Correct the clock. If it is right: DELETE /v1/storage/halts/clock_jumped.',
  membership_empty: 'Restore the database from a backup.',
  too_many: 'Add back whoever was removed by mistake. If nobody was: DELETE /v1/storage/halts/too_many.',
};

async function volumeView(volume: Volume): Promise<VolumeView> {
  const { area, root, absence, driver } = volume;
  return {
    area,
    path: root,
    available: absence === null,
    filesystem: absence === null ? volume.mount.device : null,
    quotaDriver: driver.name,
    enforced: driver.caveat === null,
    ...(await fillOf(volume)),
  };
}

async function troubles(db: Db): Promise<Finding[]> {
  const troubled = await db
    .selectFrom('directory')
    .select(['path', 'problem', sql<number>`count(*) over ()`.as('count')])
    .where('problem', 'is not', null)
    .limit(1)
    .execute();
  return troubled.map(({ path, problem, count }) => ({
    subject: 'directories',
    level: 'error',
    detail: `${count} not as they should be, such as ${path}: ${problem}`,
    fix: 'GET /v1/storage/directories?troubled=true lists them, and POST /v1/storage/checks tries again.',
  }));
}

export async function loadStatus(context: Context): Promise<StorageStatus> {
  const { db } = context;
  const site = await loadSite(db);
  const volumes = await loadVolumes(context, site);
  const halts = await loadHalts(db, volumes);
  const ofHalts = halts.map(
    ({ reason, detail }): Finding => ({ subject: 'deletion', level: 'error', detail, fix: REMEDIES[reason] }),
  );
  return {
    volumes: await Promise.all([...volumes.values()].map(volumeView)),
    halts,
    nextSweepAt: (await nextSweepAt(db))?.toISOString() ?? null,
    findings: [...ofHalts, ...(await troubles(db)), ...(await findingsOn([...volumes.values()], site))],
  };
}

/** Before the first sweep, a day before that one is due, so that an alert on its age works from the start. */
async function lastSweepSeconds(db: Db): Promise<number | undefined> {
  const { rows } = await sql<{ seconds: number }>`select extract(epoch from coalesce(
    (select max(ended_at) from sweep where state = 'done' and not dry_run), due_at - interval '1 day')) as seconds
    from schedule`.execute(db);
  return rows[0]?.seconds;
}

/** The gauges are read when they are scraped, and one scrape's share a look at the volumes. */
export function registerMetrics(context: Context): void {
  const look = batched<null, Pick<StorageStatus, 'volumes' | 'halts'>>(async (requests) => {
    const site = await findSite(context.db);
    const volumes = site ? await loadVolumes(context, site) : new Map<string, Volume>();
    const current = [...volumes.values()].filter(({ isCurrent }) => isCurrent);
    const seen = { volumes: await Promise.all(current.map(volumeView)), halts: await loadHalts(context.db, volumes) };
    return requests.map(() => seen);
  });

  function gauge(
    name: string,
    help: string,
    label: string[],
    read: () => Promise<[labels: string[], value: number | null | undefined][]>,
  ): void {
    new Gauge({
      name,
      help,
      labelNames: label,
      async collect() {
        const samples = await read().catch(() => []);
        this.reset();
        if (label.length === 0) this.remove();
        for (const [labels, value] of samples) if (typeof value === 'number') this.labels(...labels).set(value);
      },
    });
  }

  gauge('bursar_volume_size_bytes', "The size of an area's filesystem.", ['area'], async () =>
    (await look(null)).volumes.map(({ area, sizeBytes }) => [[area], sizeBytes]),
  );
  gauge('bursar_volume_used_bytes', "How much of an area's filesystem is taken.", ['area'], async () =>
    (await look(null)).volumes.map(({ area, usedBytes }) => [[area], usedBytes]),
  );
  gauge('bursar_storage_halted', '1 while this keeps storage from deleting.', ['reason'], async () => {
    const { halts } = await look(null);
    return HALT_REASONS.map((reason) => [[reason], Number(halts.some((halt) => halt.reason === reason))]);
  });
  gauge('bursar_sweep_last_success_timestamp_seconds', 'When scratch was last swept.', [], async () => [
    [[], await lastSweepSeconds(context.db)],
  ]);
}
