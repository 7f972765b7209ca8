import { Ajv, type ErrorObject } from 'ajv';
import { closest } from 'fastest-levenshtein';
import type { Static, TSchema } from 'typebox';
import type { FieldError } from '#policy/fields.ts';
import { invalid } from '../problem.ts';
import { formats } from './formats.ts';

export const MAX_DEPTH = 64;
const MAX_KEY_SHOWN = 80;

const options = {
  allErrors: true,
  verbose: true,
  strict: false,
  validateSchema: false,
  ownProperties: true,
  formats,
  code: { optimize: false },
};
// A document's values are taken as written, while a query string holds nothing but text.
const forDocuments = new Ajv(options);
const forQueries = new Ajv({ ...options, coerceTypes: 'array' });

function childPath(path: string, key: string): string {
  if (/^\d+$/.test(key)) return `${path}[${key}]`;
  return `${path}${path && '.'}${key.slice(0, MAX_KEY_SHOWN)}`;
}

function explain({ keyword, params, parentSchema, instancePath, message, propertyName }: ErrorObject): FieldError {
  const keys = instancePath.split('/').slice(1);
  const path = keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')).reduce(childPath, '');
  const expected: string | undefined = parentSchema?.['x-expected'];
  if (keyword === 'required') return { path: childPath(path, params.missingProperty), message: 'is required' };
  if (keyword === 'enum') return { path, message: `must be one of: ${params.allowedValues.join(', ')}` };
  if (keyword === 'additionalProperties') {
    const key: string = params.additionalProperty.slice(0, MAX_KEY_SHOWN);
    const known = Object.keys(parentSchema?.properties ?? {});
    const hint = known.length > 0 ? `; the nearest known key is ${closest(key, known)}` : '';
    return { path: childPath(path, key), message: `is not a known key${hint}` };
  }
  const complaint = expected ? `must be ${expected}` : (message ?? 'is wrong').replace('NOT', 'not');
  if (propertyName === undefined) return { path, message: complaint };
  return { path: childPath(path, propertyName), message: `has a name that ${complaint}` };
}

/** Finds what no schema allows and Postgres cannot store: endless nesting, NUL, and half of a surrogate pair. */
function findUnstorable(value: unknown, depth = 0): { keys: string[]; message: string } | undefined {
  if (typeof value === 'string') {
    return /[\0\p{Surrogate}]/u.test(value) ? { keys: [], message: 'holds a character that is not text' } : undefined;
  }
  if (typeof value !== 'object' || value === null) return undefined;
  if (depth >= MAX_DEPTH) return { keys: [], message: `is nested more than ${MAX_DEPTH} levels deep` };
  for (const [key, child] of Object.entries(value)) {
    const found = findUnstorable(key) ?? findUnstorable(child, depth + 1);
    if (found) return { ...found, keys: [key, ...found.keys] };
  }
  return undefined;
}

function errorsUnder(ajv: Ajv, schema: TSchema, value: unknown): FieldError[] {
  const unstorable = findUnstorable(value);
  if (unstorable) return [{ path: unstorable.keys.reduce(childPath, ''), message: unstorable.message }];
  const validate = ajv.compile(schema);
  if (validate(value)) return [];
  return (validate.errors ?? []).filter(({ keyword }) => keyword !== 'propertyNames').map(explain);
}

/** Every field of a document that its schema refuses. */
export const fieldErrors = (schema: TSchema, value: unknown): FieldError[] => errorsUnder(forDocuments, schema, value);

/** The same for a query string, whose values are converted in place to the schema's types. */
export const queryErrors = (schema: TSchema, value: unknown): FieldError[] => errorsUnder(forQueries, schema, value);

/** Returns the value if it meets the schema and then `check`; otherwise throws a problem that lists each wrong field. */
export function validated<T extends TSchema>(
  schema: T,
  value: unknown,
  check: (document: Static<T>) => FieldError[] = () => [],
): Static<T> {
  const document = value as Static<T>;
  const shapeErrors = fieldErrors(schema, value);
  const errors = shapeErrors.length > 0 ? shapeErrors : check(document);
  if (errors.length > 0) throw invalid(errors);
  return document;
}
