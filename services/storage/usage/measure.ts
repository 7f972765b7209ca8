import { sql } from 'kysely';
import type { SiteDocument } from '#policy/site.ts';
import { isAnyOf, upsertRows } from '#shared/db/rows.ts';
import type { Context } from '../context.ts';
import { idsOf } from '../directories/ids.ts';
import { targetOf } from '../quotas/apply.ts';
import { agesCountFrom, tiersOf } from '../sweeps/retention.ts';
import { scratchOf, sweepUser } from '../sweeps/sweep-user.ts';
import type { Db, Directory, Forecast, Usage } from '../tables.ts';
import type { Ask, Pool } from '../tree/pool.ts';
import type { Volumes } from '../volumes/store.ts';
import { isOver } from './standing.ts';

const MEASURABLE = sql<boolean>`state = 'live' and custody <> 'none'`;
const COLUMNS = ['area', 'personId', 'root', 'path', 'custody', 'quotaBytes', 'enforced'] as const;

/** A directory that Bursar measures, with its last figures. */
export interface Subject extends Pick<Directory, (typeof COLUMNS)[number] | 'id'> {
  uid: number | null;
  gid: number | null;
  usedBytes: number | null;
  measuredAt: Date | null;
  costMs: number | null;
  forecastFor: Date | null;
  forecastAt: Date | null;
  forecastCostMs: number | null;
}

/** What a round of measuring is done against. */
export interface Conditions {
  site: SiteDocument;
  volumes: Volumes;
  /** Set if scratch is also to be looked at as the next sweep will. */
  tonight?: { sweepAt: Date; work: Map<number, Date> };
}

export function loadSubjects(db: Db, ids: number[]): Promise<Subject[]> {
  return db
    .selectFrom('directory')
    .leftJoin('person', 'person.id', 'directory.personId')
    .leftJoin('usage', 'usage.directoryId', 'directory.id')
    .leftJoin('forecast', 'forecast.directoryId', 'directory.id')
    .select(COLUMNS)
    .select(['directory.id', 'uid', 'gid', 'usedBytes', 'usage.measuredAt', 'usage.costMs'])
    .select(['sweepAt as forecastFor', 'forecast.measuredAt as forecastAt', 'forecast.costMs as forecastCostMs'])
    .where(isAnyOf('directory.id', ids))
    .where(MEASURABLE)
    .orderBy('directory.id')
    .execute();
}

export async function loadSubjectsAfter(db: Db, afterId: number, limit: number): Promise<Subject[]> {
  const later = db.selectFrom('directory').select('id').where(MEASURABLE).where('id', '>', afterId);
  return loadSubjects(db, idsOf(await later.orderBy('id').limit(limit).execute()));
}

/** Usage by directory from the filesystem's accounting, which is trusted only where nobody can escape it. */
async function readAccounting({ log }: Context, subjects: Subject[], volumes: Volumes): Promise<Map<number, Usage>> {
  const usages = new Map<number, Usage>();
  const limited = subjects.filter(({ enforced }) => enforced);
  for (const [root, group] of Map.groupBy(limited, (subject) => subject.root)) {
    const began = performance.now();
    const targets = new Map(group.map((subject) => [subject.id, targetOf(subject, subject.uid)]));
    const accounted = await volumes
      .get(root)
      ?.driver.usage?.([...targets.values()])
      .catch((error) => log.warn({ err: error, root }, 'could not read quota usage'));
    const costMs = Math.round((performance.now() - began) / group.length);
    for (const [directoryId, { projectId }] of targets) {
      const usedBytes = accounted?.get(projectId);
      if (usedBytes !== undefined) usages.set(directoryId, { directoryId, usedBytes, measuredAt: new Date(), costMs });
    }
  }
  return usages;
}

async function foresee(
  ask: Ask,
  subject: Subject,
  { site, volumes }: Conditions,
  { sweepAt, work }: NonNullable<Conditions['tonight']>,
): Promise<Forecast | undefined> {
  const { id: directoryId, personId } = subject;
  const measuredAt = new Date();
  const countFrom = agesCountFrom(sweepAt > measuredAt ? sweepAt : measuredAt, work.get(personId ?? -1));
  const scratch = scratchOf(subject, volumes, countFrom);
  const { outcome, costMs } = await sweepUser(ask, scratch, { tiers: tiersOf(site), dryRun: true });
  if (costMs === null) return undefined;
  const { problem: _problem, changedBefore, ...loss } = outcome;
  return {
    directoryId,
    sweepAt,
    measuredAt,
    costMs,
    loss: { changedBefore: changedBefore?.toISOString() ?? null, ...loss },
  };
}

/** Measures directories one after another and stores what it finds. One that cannot be read keeps its last figure. */
export async function measure(
  context: Context,
  pool: Pool,
  all: Subject[],
  { site, volumes, tonight }: Conditions,
): Promise<void> {
  const subjects = all.filter(({ root }) => !volumes.get(root)?.absence);
  // It needs no worker. The lease only bounds how many quota programs run at once.
  const usages = await pool.lease(() => readAccounting(context, subjects, volumes));
  const forecasts: Forecast[] = [];
  for (const subject of subjects) {
    const { id: directoryId, area, custody, path } = subject;
    const isSwept = tonight && area === 'scratch' && custody === 'full';
    const forecast = isSwept ? await pool.lease((ask) => foresee(ask, subject, { site, volumes }, tonight)) : undefined;
    if (forecast) forecasts.push(forecast);
    if (usages.has(directoryId)) continue;

    const measuredAt = forecast?.measuredAt ?? new Date();
    const survey = forecast
      ? { usedBytes: forecast.loss.usedBytes, costMs: forecast.costMs }
      : await pool
          .lease((ask) => ask('measure', { path }))
          .catch((error) => context.log.debug({ err: error, path }, 'could not measure'));
    if (survey)
      usages.set(directoryId, { directoryId, measuredAt, usedBytes: survey.usedBytes, costMs: survey.costMs });
  }
  await upsertRows(context.db, 'usage', [...usages.values()], { key: ['directoryId'] });
  await upsertRows(context.db, 'forecast', forecasts, { key: ['directoryId'] });
  const hasCrossed = (subject: Subject): boolean =>
    isOver(subject, subject.usedBytes) !== isOver(subject, usages.get(subject.id)?.usedBytes);
  if (subjects.some(hasCrossed)) context.standingsChanged();
}
