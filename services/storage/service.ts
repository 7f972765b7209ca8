import { availableParallelism } from 'node:os';
import type { StateChange } from '#api/events.ts';
import { storageOperations } from '#api/storage.ts';
import { type Assembly, type BackendParts, type RunningService, startBackend } from '#shared/backend.ts';
import { serialTransactions, unlessBusy } from '#shared/db/locks.ts';
import { type Loop, startLoop } from '#shared/loop.ts';
import { isRoot } from '#shared/settings.ts';
import { type Context, directoryLock, findSite, loadSite } from './context.ts';
import { reap } from './deletion/reap.ts';
import { takeChange } from './directories/dirty.ts';
import { reconcile } from './directories/reconcile.ts';
import { directoryHandlers } from './directories/routes.ts';
import { upkeep } from './directories/upkeep.ts';
import { registerMetrics } from './metrics.ts';
import { migrations } from './migrations.ts';
import { sweepHandlers } from './sweeps/routes.ts';
import { storeSchedule } from './sweeps/schedule.ts';
import { startSweeper } from './sweeps/sweeper.ts';
import type { Tables } from './tables.ts';
import { createPool } from './tree/pool.ts';
import { startMeter } from './usage/meter.ts';
import { usageHandlers } from './usage/routes.ts';
import { publishStandings } from './usage/standing.ts';
import { loadVolumes } from './volumes/store.ts';

const EVERY_MS = 60_000;
const AFTER_EVENT_MS = 250;
/** One more than there are cores, since each also waits for the database and the disk. */
const SWEEP_WORKERS = Math.min(8, availableParallelism() + 1);

async function assemble(parts: BackendParts<Tables>): Promise<Assembly<'storage', typeof storageOperations>> {
  const { db, serially, redis, log } = parts;
  const every = (name: string, pass: () => Promise<unknown>): Loop => startLoop({ name, everyMs: EVERY_MS, log }, pass);

  // It reads every directory's usage, so under the service's own lock it would hold up each write.
  const inTurn = serialTransactions(db, 'storage.standings');
  const standings = every('standings', async () => {
    const site = await findSite(db);
    const volumes = site && (await loadVolumes(parts, site));
    if (volumes) await inTurn((trx) => publishStandings(trx, volumes));
  });
  const context: Context = { ...parts, exclusively: directoryLock(db), standingsChanged: standings.wake };
  const chores = createPool(2);
  const meter = startMeter(context);
  const sweeper = startSweeper(context, redis, createPool(SWEEP_WORKERS), meter.wake);
  const reaper = every('deletion', async () => {
    let nextMs = EVERY_MS;
    await unlessBusy(db, 'storage.deletion', async () => {
      nextMs = await reap(context, chores);
    });
    return nextMs;
  });
  const keepUp = upkeep(context);
  const keeper = every('directories', () => keepUp().finally(reaper.wake));
  registerMetrics(context);
  if (!isRoot()) log.warn('without root, directories get no owners, ACLs or hard quotas');

  /** Does the work that has been marked, and has the timers take account of it. */
  async function settle(): Promise<void> {
    await reconcile(context);
    keeper.wake();
  }

  // Someone is waiting for each event to be done, and the timers' queries would compete with their answer.
  const afterEvents = setTimeout(keeper.wake, AFTER_EVENT_MS).unref();

  async function onState(change: StateChange): Promise<void> {
    const isSiteChanged = await serially(async (trx) => {
      const isChanged = await takeChange(trx, change);
      if (isChanged) await storeSchedule(trx, await loadSite(trx), new Date());
      return isChanged;
    });
    if (isSiteChanged) sweeper.wake();
    await reconcile(context);
    afterEvents.refresh();
  }

  return {
    handlers: {
      ...usageHandlers(context, meter, settle),
      ...directoryHandlers(context, chores, settle),
      ...sweepHandlers(context, sweeper, meter),
    },
    events: { state: onState },
    running: [sweeper, meter, keeper, chores, reaper, standings],
  };
}

export const start = (): Promise<RunningService> =>
  startBackend({
    name: 'storage',
    migrations,
    operations: storageOperations,
    publishesTo: ['accounts', 'scheduler'],
    assemble,
  });
