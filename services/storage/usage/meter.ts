import { setTimeout as delay } from 'node:timers/promises';
import { unlessBusy } from '#shared/db/locks.ts';
import { type Loop, startLoop } from '#shared/loop.ts';
import { type Context, findSite } from '../context.ts';
import { loadUnfinishedWork } from '../sweeps/preflight.ts';
import { nextSweepAt } from '../sweeps/schedule.ts';
import { createPool } from '../tree/pool.ts';
import { loadVolumes } from '../volumes/store.ts';
import { type Conditions, loadSubjects, loadSubjectsAfter, measure, type Subject } from './measure.ts';

/** The login banner and the spawn page wait on this. */
const WAIT_MS = 100;
const PAGE = 200;
/** Measuring rests for a multiple of the time that it took, which bounds its share of a core at any size. */
const REST = { onRequest: { factor: 20, minMs: 500 }, round: { factor: 200, minMs: 60_000, maxMs: 6 * 3_600_000 } };

export interface Meter extends Loop {
  /** Measures those of these directories whose figures are stale, and waits for that only briefly. */
  freshen(ids: number[], options?: { withForecast: boolean }): Promise<void>;
}

function isStale(measuredAt: Date | null, costMs: number | null): boolean {
  if (measuredAt === null || costMs === null) return true;
  return Math.abs(Date.now() - measuredAt.getTime()) > Math.max(REST.onRequest.minMs, costMs * REST.onRequest.factor);
}

/** Keeps usage figures up to date: everyone's in rounds, and one person's when they ask. */
export function startMeter(context: Context): Meter {
  const { db, log } = context;
  const pool = createPool(2);
  const underWay = new Map<string, Promise<void>>();
  let isStopped = false;

  async function conditions(sweepAt: Date | null): Promise<Conditions | undefined> {
    const site = await findSite(db);
    if (!site) return undefined;
    // Without the scheduler's answer a forecast errs towards warning of too much.
    const tonight = sweepAt ? { sweepAt, work: await loadUnfinishedWork(context).catch(() => new Map()) } : undefined;
    return { site, volumes: await loadVolumes(context, site), tonight };
  }

  function measureOnce(subject: Subject, shared: () => Promise<Conditions | undefined>, key: string): Promise<void> {
    const measuring =
      underWay.get(key) ??
      shared()
        .then((present) => present && measure(context, pool, [subject], present))
        .catch((error) => log.warn({ err: error }, 'could not measure'))
        .finally(() => underWay.delete(key));
    underWay.set(key, measuring);
    return measuring;
  }

  async function round(): Promise<void> {
    for (let after = 0; !isStopped;) {
      const page = await loadSubjectsAfter(db, after, PAGE);
      const present = page.length > 0 ? await conditions(await nextSweepAt(db)) : undefined;
      if (!present) return;
      await measure(context, pool, page, present);
      after = page.at(-1)?.id ?? after;
    }
  }

  const loop = startLoop({ name: 'usage', everyMs: REST.round.maxMs, log }, async () => {
    const began = performance.now();
    await unlessBusy(db, 'storage.usage', round);
    context.standingsChanged();
    return Math.max(REST.round.minMs, (performance.now() - began) * REST.round.factor);
  });

  return {
    wake: loop.wake,
    async freshen(ids, { withForecast } = { withForecast: false }) {
      const timeUp = delay(WAIT_MS);
      const [subjects, sweepAt] = await Promise.all([loadSubjects(db, ids), withForecast ? nextSweepAt(db) : null]);
      const stale = subjects.filter(({ custody, measuredAt, costMs, forecastFor, forecastAt, forecastCostMs }) =>
        sweepAt && custody === 'full'
          ? forecastFor?.getTime() !== sweepAt.getTime() || isStale(forecastAt, forecastCostMs)
          : isStale(measuredAt, costMs),
      );
      let present: Promise<Conditions | undefined> | undefined;
      const shared = (): Promise<Conditions | undefined> => {
        present ??= conditions(sweepAt);
        return present;
      };
      await Promise.race([
        Promise.all(stale.map((subject) => measureOnce(subject, shared, `${subject.id} ${withForecast}`))),
        timeUp,
      ]);
    },
    async stop() {
      isStopped = true;
      await pool.stop();
      await Promise.all([loop.stop(), ...underWay.values()]);
    },
  };
}
