import type { TierDocument } from '#policy/site/storage.ts';
import { errorMessage } from '#shared/problem.ts';
import type { SweepRecord } from '../tables.ts';
import type { Ask } from '../tree/pool.ts';
import type { Purge } from '../tree/purge.ts';
import type { Owner } from '../tree/tasks.ts';
import { type WatchedFile, watchOn } from './keep-alive.ts';
import { type Expiry, expired, NO_EXPIRY, shortestAgeMs } from './retention.ts';

export interface Scratch {
  path: string;
  owner: Owner;
  /** The instant that this person's ages count back from. */
  countFrom: number;
  /** Left out, nothing is watched. */
  watched?: WatchedFile[];
  /** What an interrupted sweep had settled on. */
  fixed?: Tier;
}

export type Tier = Expiry & { usedBytes: number };
export type Outcome = Omit<SweepRecord, 'sweepId' | 'personId' | 'isDone'>;

export interface Swept {
  outcome: Outcome;
  costMs: number | null;
  watched?: WatchedFile[];
}

export interface Rules {
  tiers: TierDocument[];
  dryRun: boolean;
  /** Called before the first deletion. It stores the tier, and says whether to go ahead. */
  commit?(tier: Tier): Promise<boolean>;
}

export const NOTHING: Purge = { deletedFiles: 0, freedBytes: 0, paths: [], pathsComplete: true, problem: null };

export const untouched = (problem: string): Swept => ({
  outcome: { usedBytes: 0, ...NO_EXPIRY, ...NOTHING, problem },
  costMs: null,
});

async function purgeBy(ask: Ask, { path, owner }: Scratch, tier: Tier, { dryRun, commit }: Rules): Promise<Outcome> {
  if (!tier.changedBefore || (commit && !(await commit(tier)))) return { ...tier, ...NOTHING };
  const purge = await ask('purge', { path, owner, dryRun, changedBefore: tier.changedBefore.getTime() }).catch(
    (error) => ({
      ...NOTHING,
      pathsComplete: false,
      problem: errorMessage(error),
    }),
  );
  return { ...tier, ...purge };
}

/** Measures one person's scratch, which fixes the tier, and then deletes by it. Previews and forecasts are dry runs of this. */
export async function sweepUser(ask: Ask, scratch: Scratch, rules: Rules): Promise<Swept> {
  const { path, countFrom, watched, fixed } = scratch;
  // What went before the interruption is not known any more.
  if (fixed) return { outcome: { ...(await purgeBy(ask, scratch, fixed, rules)), pathsComplete: false }, costMs: null };

  const shortestMs = shortestAgeMs(rules.tiers);
  const sample = watched && { known: watched, minGapMs: shortestMs / 2 };
  const survey = await ask('survey', { path, noteBefore: countFrom - shortestMs, sample }).catch(errorMessage);
  if (typeof survey === 'string') return untouched(survey);

  const { usedBytes, oldest, sightings, costMs } = survey;
  const tier = { usedBytes, ...expired(rules.tiers, usedBytes, countFrom) };
  const { changedBefore } = tier;
  const isAnyOld = changedBefore !== null && oldest < changedBefore.getTime();
  return {
    outcome: isAnyOld ? await purgeBy(ask, scratch, tier, rules) : { ...tier, ...NOTHING },
    costMs,
    watched: watched && changedBefore ? watchOn(watched, sightings, changedBefore) : undefined,
  };
}
