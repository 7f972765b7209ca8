import type { SiteOffer } from '#api/accounts/site.ts';
import { termEnd } from '#policy/calendar.ts';
import { readSite, type SiteDocument } from '#policy/site.ts';
import { distinct } from '#shared/collections.ts';

/** The part of the site file that anyone who asks for a course may see. */
export function offerOf(document: SiteDocument, now: Date): SiteOffer {
  const { name, timezone, mailDomains = [], terms = {} } = document;
  const { jobTypes, pools } = readSite(document);
  const modelsIn = (pool: string): string[] =>
    distinct(pools.get(pool)?.nodes.flatMap(({ gpuModel }) => gpuModel ?? []) ?? []);
  return {
    name,
    timezone,
    mailDomains,
    hasDirectory: document.directory !== undefined,
    jobTypes: [...jobTypes.values()].map((type) => ({ ...type, gpuModels: type.gpuModels ?? modelsIn(type.pool) })),
    terms: Object.entries(terms)
      .map(([name, { starts = null, holidaysEnd }]) => ({ name, starts, end: termEnd(holidaysEnd, timezone) }))
      .filter(({ end }) => end > now)
      .sort((a, b) => a.end.getTime() - b.end.getTime())
      .map(({ end, ...term }) => ({ ...term, endsAt: end.toISOString() })),
  };
}
