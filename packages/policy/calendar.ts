import { Temporal } from 'temporal-polyfill';
import type { CourseDefinition } from './course.ts';
import { toSeconds } from './quantities.ts';
import type { SiteDocument } from './site.ts';

const TERM_ENDS_AT = '06:00';

function localInstant(date: Temporal.PlainDate, timeZone: string, plainTime?: string): Date {
  return new Date(date.toZonedDateTime({ timeZone, plainTime }).epochMilliseconds);
}

/** Reads `never`, an instant, or a date, which means through that day in the site's time zone. */
export function readEnding(ends: string, timeZone: string): Date | null {
  if (ends === 'never') return null;
  const isDate = ends.length === 'YYYY-MM-DD'.length;
  return isDate ? localInstant(Temporal.PlainDate.from(ends).add({ days: 1 }), timeZone) : new Date(ends);
}

/** A term's courses end in the morning of the last Monday on or before the end of its holidays. */
export function termEnd(holidaysEnd: string, timeZone: string): Date {
  const lastDay = Temporal.PlainDate.from(holidaysEnd);
  return localInstant(lastDay.subtract({ days: lastDay.dayOfWeek - 1 }), timeZone, TERM_ENDS_AT);
}

/** When a checked definition's course ends. Null is never. */
export function courseEnd({ term, ends }: Pick<CourseDefinition, 'term' | 'ends'>, site: SiteDocument): Date | null {
  if (ends !== undefined) return readEnding(ends, site.timezone);
  const dates = site.terms?.[term ?? ''];
  if (!dates) throw new Error(`The site has no term ${term}`);
  return termEnd(dates.holidaysEnd, site.timezone);
}

/** How long files are kept after the access to them has ended. */
export const keepForSeconds = ({ storage }: SiteDocument): number => toSeconds(storage?.home?.keepFor ?? '14d');

/** Whether something ended so long ago that its files are gone, and it can no longer be brought back. */
export const isPastKeeping = (end: Date | null, site: SiteDocument, now: Date): boolean =>
  end !== null && now.getTime() >= end.getTime() + keepForSeconds(site) * 1000;
