import { courseEnd } from '#policy/calendar.ts';
import { CourseDefinition } from '#policy/course.ts';
import type { FieldError } from '#policy/fields.ts';
import { toSeconds } from '#policy/quantities.ts';
import type { SiteDocument } from '#policy/site.ts';
import { hasPassed } from '#policy/state.ts';
import { fieldErrors } from '#shared/documents/validate.ts';
import { invalid } from '#shared/problem.ts';
import { loginOf } from './logins.ts';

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

function* checkPeople({ tas = [], students = [], teams }: Fields, site: SiteDocument): Generator<FieldError> {
  const teamLists = Object.entries(teams?.members ?? {}).map(
    ([name, list]) => [`teams.members.${name}`, list] as const,
  );
  for (const [path, list] of [['tas', tas] as const, ['students', students] as const, ...teamLists]) {
    for (const [index, entry] of list.entries()) {
      if (loginOf(entry, site.mailDomains)) continue;
      yield {
        path: `${path}[${index}]`,
        message: "is an address that the site's mailDomains do not turn into a login",
      };
    }
  }
}

/** Returns the definition, or throws a problem with every wrong field, whether the schema or the site refuses it. */
export function checkDefinition(document: unknown, site: SiteDocument, now: Date): CourseDefinition {
  const shapeErrors = fieldErrors(CourseDefinition, document);
  if (shapeErrors.some(({ path }) => path === '') || fieldErrors({}, document).length > 0) throw invalid(shapeErrors);

  const definition = document as CourseDefinition;
  const misshapen = new Set(shapeErrors.map(({ path }) => path.split(/[.[]/)[0]));
  const sound: Fields = Object.fromEntries(Object.entries(definition).filter(([key]) => !misshapen.has(key)));
  const errors = [
    ...shapeErrors,
    ...checkEnd(sound, site, now),
    ...checkJobTypes(sound, site),
    ...checkPeople(sound, site),
  ];
  if ((definition.term === undefined) === (definition.ends === undefined)) {
    errors.push({ path: 'ends', message: 'or term is required, but not both' });
  }
  if (errors.length > 0) throw invalid(errors);
  return definition;
}
