import { isDeepStrictEqual } from 'node:util';
import { courseEnd } from '#policy/calendar.ts';
import { CourseDefinition, type CourseSettings, MAX_PEOPLE } from '#policy/course.ts';
import type { FieldError } from '#policy/fields.ts';
import { formatSize, toBytes, toSeconds } from '#policy/quantities.ts';
import type { SiteDocument } from '#policy/site.ts';
import { type Course, hasPassed } from '#policy/state.ts';
import { sum } from '#shared/collections.ts';
import { fieldErrors } from '#shared/documents/validate.ts';
import { invalid, Problem } from '#shared/problem.ts';
import type { Headcount } from '../tables.ts';

type Fields = Partial<CourseDefinition>;

export const tooManyPeople = (count: number | string): Problem =>
  new Problem(400, 'too_many_people', `A course holds ${MAX_PEOPLE} people at most, and that would make ${count}.`, {
    limit: MAX_PEOPLE,
  });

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

/** Comes before the schema, which would go on to find fault with each of a million entries. */
function assertFewEnough(document: unknown): void {
  const { tas, students, teams } = Object(document);
  const lengthOf = (list: unknown): number => (Array.isArray(list) ? list.length : 0);
  const inTeams = sum(Object.values(Object(teams?.members)), lengthOf);
  const most = Math.max(lengthOf(tas), lengthOf(students), inTeams);
  if (most > MAX_PEOPLE) throw tooManyPeople(most);
}

/** Checked when a definition sets the sizes. Those who join later are storage's to turn away, one by one. */
export function assertWorkspacesFit({ workspace, teams }: CourseSettings, headcount: Headcount, before?: Course): void {
  if (!workspace?.each || !workspace.total || isDeepStrictEqual(workspace, before?.settings.workspace)) return;
  const count = teams ? headcount.teamCount : headcount.studentCount;
  const needed = count * toBytes(workspace.each);
  if (needed <= toBytes(workspace.total)) return;
  const message = `is ${workspace.total}, and ${count} workspaces of ${workspace.each} need ${formatSize(needed)}`;
  throw invalid([{ path: 'workspace.total', message }]);
}

/** Returns the definition, or throws a problem with every wrong field, whether the schema or the site refuses it. */
export function checkDefinition(document: unknown, site: SiteDocument, now: Date): CourseDefinition {
  assertFewEnough(document);
  const shapeErrors = fieldErrors(CourseDefinition, document);
  if (shapeErrors.some(({ path }) => path === '') || fieldErrors({}, document).length > 0) throw invalid(shapeErrors);

  const definition = document as CourseDefinition;
  const misshapen = new Set(shapeErrors.map(({ path }) => path.split(/[.[]/)[0]));
  const sound: Fields = Object.fromEntries(Object.entries(definition).filter(([key]) => !misshapen.has(key)));
  const errors = [
    ...shapeErrors,
    ...checkEnd(sound, site, now),
    ...checkJobTypes(sound, site),
    ...checkDirectory(sound, site),
  ];
  if ((definition.term === undefined) === (definition.ends === undefined)) {
    errors.push({ path: 'ends', message: 'or term is required, but not both' });
  }
  if (errors.length > 0) throw invalid(errors);
  return definition;
}
