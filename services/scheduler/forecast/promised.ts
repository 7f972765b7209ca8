import type { ForecastView } from '#api/scheduler/forecasts.ts';
import { baseSeconds, SHARED_POT } from '#policy/accounts.ts';
import { ifGiven } from '#policy/fields.ts';
import { toBytes, toSeconds } from '#policy/quantities.ts';
import type { SiteDocument } from '#policy/site.ts';
import { distinct, sum } from '#shared/collections.ts';
import { rateOf } from '../ledger/balance.ts';
import type { Class } from './course.ts';
import type { RunningClass } from './load.ts';

const WEEK_SECONDS = 7 * 86_400;

const bytes = (size: string | undefined): number => ifGiven(size, toBytes) ?? 0;
const safe = (amount: number): number => Math.min(Math.round(amount), Number.MAX_SAFE_INTEGER);

const potsOn = ({ outlets }: Class, pool: string): string[] =>
  distinct(outlets.filter(({ account }) => account.pool.name === pool).map(({ account }) => account.pot));

function grantedIn({ settings, holders, tas }: Class, pot: string): number {
  const reserve = pot === SHARED_POT ? (ifGiven(settings.reserve, toSeconds) ?? 0) : 0;
  const forAll = (count: number, isTa: boolean): number => (count === 0 ? 0 : count * baseSeconds(settings, pot, isTa));
  return forAll(holders, false) + forAll(tas, true) + reserve;
}

/** Hours promised against hours that exist, on each pool that the course uses. */
export function promisedHours(course: Class, others: RunningClass[]): ForecastView['hours'] {
  return [...Map.groupBy(course.outlets, ({ account }) => account.pool.name)].map(([pool, outlets]) => {
    const promised = sum(potsOn(course, pool), (pot) => grantedIn(course, pot));
    const unspent = others.flatMap((other) =>
      potsOn(other, pool).map((pot) => Math.max(0, grantedIn(other, pot) - (other.usedSeconds.get(pot) ?? 0))),
    );
    const perSecond = Math.max(...outlets.map(({ seats, demand }) => seats * rateOf(demand)));
    return {
      pool,
      promisedSeconds: Number.isFinite(promised) ? safe(promised) : null,
      promisedToOthersSeconds: safe(sum(unspent.filter(Number.isFinite), (seconds) => seconds)),
      existingSeconds: safe(perSecond * course.weeks * WEEK_SECONDS),
    };
  });
}

function sharedAreas({ settings: { workspace, folder }, holders }: Class): number {
  const limits = [ifGiven(workspace?.each, (each) => holders * toBytes(each)), ifGiven(workspace?.total, toBytes)];
  const given = limits.filter((limit) => limit !== undefined);
  return (given.length > 0 ? Math.min(...given) : 0) + bytes(folder?.quota);
}

/** The sum of the quotas, for the course and for all others. An area without a quota promises nothing. */
export function promisedStorage(
  course: Class,
  others: { classes: Class[]; people: number },
  { storage }: SiteDocument,
): Pick<ForecastView['storage'], 'promisedBytes' | 'promisedToOthersBytes'> {
  const perPerson = bytes(storage?.home?.quota) + bytes(storage?.scratch?.quota);
  return {
    promisedBytes: safe((course.students + course.tas) * perPerson + sharedAreas(course)),
    promisedToOthersBytes: safe(others.people * perPerson + sum(others.classes, sharedAreas)),
  };
}
