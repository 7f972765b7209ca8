import { courseEnd } from './calendar.ts';
import type { CourseDefinition } from './course.ts';
import type { FieldError } from './fields.ts';
import { toSeconds } from './quantities.ts';
import type { SiteDocument } from './site.ts';
import { hasPassed } from './state.ts';

type Fields = Partial<CourseDefinition>;

const oneOf = (names: object = {}): string => `must be one of the site's: ${Object.keys(names).join(', ') || '(none)'}`;

function* checkEnd({ term, ends }: Fields, site: SiteDocument, now: Date): Generator<FieldError> {
  if (term !== undefined && !Object.hasOwn(site.terms ?? {}, term)) {
    yield { path: 'term', message: oneOf(site.terms) };
  } else if ((term ?? ends) !== undefined && hasPassed(courseEnd({ term, ends }, site), now)) {
    yield { path: ends === undefined ? 'term' : 'ends', message: 'is in the past' };
  }
}

function* checkJobTypes({ jobTypes = {}, pools = {} }: Fields, site: SiteDocument): Generator<FieldError> {
  for (const [name, { maxRuntime }] of Object.entries(jobTypes)) {
    const type = Object.hasOwn(site.jobTypes, name) ? site.jobTypes[name] : undefined;
    if (!type) yield { path: `jobTypes.${name}`, message: oneOf(site.jobTypes) };
    else if (maxRuntime && toSeconds(maxRuntime) > toSeconds(type.maxRuntime)) {
      yield { path: `jobTypes.${name}.maxRuntime`, message: `is above the site's ${type.maxRuntime}` };
    }
  }
  for (const name of Object.keys(pools)) {
    if (!Object.hasOwn(site.pools, name)) yield { path: `pools.${name}`, message: oneOf(site.pools) };
  }
}

function* checkDirectory({ directoryGroup }: Fields, site: SiteDocument): Generator<FieldError> {
  if (directoryGroup !== undefined && !site.directory) {
    yield { path: 'directoryGroup', message: 'needs a directory in the site file' };
  }
}

/** Finds where a definition's well-formed fields ask for what the site does not have. */
export function checkAgainstSite(fields: Fields, site: SiteDocument, now: Date): FieldError[] {
  return [...checkEnd(fields, site, now), ...checkJobTypes(fields, site), ...checkDirectory(fields, site)];
}

export function checkHasOneEnd({ term, ends }: Fields): FieldError[] {
  return (term === undefined) === (ends === undefined)
    ? [{ path: 'ends', message: 'or term is required, but not both' }]
    : [];
}
