import { baseSeconds, potOf } from '#policy/accounts.ts';
import type { CourseSettings } from '#policy/course.ts';
import { sum } from '#shared/collections.ts';
import { type Holder, holderKey } from './budgets.ts';
import { addedBy, usedBy } from './entries.ts';
import type { Entry } from './tables.ts';

/** A ledger entry, or the sum of some that are alike, under the id of the last. */
export type PastEntry = Holder & Pick<Entry, 'id' | 'kind' | 'seconds' | 'jobType' | 'sharers'>;

/** Keeps three thirds of a second from being rounded up to two. */
const ROUNDING_SLACK = 1e-6;

/** What a budget would need on top of the shares, if all its members come from budgets that had nothing left. */
function exhaustion(memberIds: number[], inPot: PastEntry[], base: number): { jobType: string } | undefined {
  const charges = inPot.filter(({ kind }) => kind === 'charge').sort((a, b) => b.id - a.id);
  const byHolder = Map.groupBy(inPot, holderKey);
  const lastCharges = memberIds.map((id) => charges.find(({ sharers }) => sharers?.includes(id)));
  const isExhausted = (holder: Holder | undefined): boolean =>
    holder !== undefined &&
    sum(byHolder.get(holderKey(holder)) ?? [], (entry) => usedBy(entry) - addedBy(entry)) >= base;
  const jobType = charges[0]?.jobType;
  return jobType && lastCharges.every(isExhausted) ? { jobType } : undefined;
}

/**
 * The spending that these members bring into a budget, by job type: each one's equal share of every charge that was
 * made while they shared another. `past` is those others' entries. The answer depends on who the members are, and
 * not on the order in which they came.
 */
export function broughtAlong(memberIds: number[], past: PastEntry[], settings: CourseSettings): Map<string, number> {
  const members = new Set(memberIds);
  const shareOf = (entry: PastEntry): number =>
    entry.sharers ? (usedBy(entry) * entry.sharers.filter((id) => members.has(id)).length) / entry.sharers.length : 0;
  const offered = past.filter(({ jobType }) => jobType === null || Object.hasOwn(settings.jobTypes, jobType));

  const brought = new Map<string, number>();
  for (const [pot, inPot] of Map.groupBy(offered, ({ jobType }) => potOf(settings, jobType ?? ''))) {
    let total = 0;
    for (const [jobType, entries] of Map.groupBy(inPot, (entry) => entry.jobType)) {
      const seconds = Math.max(0, Math.ceil(sum(entries, shareOf) - ROUNDING_SLACK));
      if (jobType !== null) brought.set(jobType, seconds);
      total += seconds;
    }
    // Shares alone would let a team that has run dry refill itself by splitting in two.
    const base = baseSeconds(settings, pot, false);
    const dry = total < base && exhaustion(memberIds, inPot, base);
    if (dry) brought.set(dry.jobType, (brought.get(dry.jobType) ?? 0) + base - total);
  }
  return brought;
}
