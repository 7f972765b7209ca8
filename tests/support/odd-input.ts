import * as fc from 'fast-check';

/** Values that exist in the fuzzed site, so that requests get past the first lookup. None is a path on this machine. */
const PLAUSIBLE = [
  'aml',
  'aml_jobs',
  'aml_cpu',
  'anna',
  'ben',
  'hta',
  'owls',
  'jobs',
  'cpu',
  'gpu',
  'current',
  '1',
  '2',
  '1_1',
  '1-3',
  '1s',
  '1h',
  '1GB',
  'never',
  'unlimited',
  '10:00',
];
const EXTREME = [
  ...[
    '0s',
    '0B',
    '999999999d',
    '999999999d 999999999d',
    '999999999PiB',
    '0.000001s',
    '0-999999999999',
    '5-1',
    '1-9999:0',
  ],
  ...[
    '1900-01-01',
    '2999-12-31',
    '2999-02-28',
    '1900-01-01T00:00:00+23:59',
    '2999-12-31T23:59:59Z',
    '2999-03-31T02:30:00Z',
    '2999-03-31T02:30',
  ],
  ...[
    '',
    ' ',
    '-1',
    '1.5',
    '1e99',
    '99999999999999999999',
    'NaN',
    'null',
    '__proto__',
    'constructor',
    'x'.repeat(3000),
  ],
  ...[
    "'; drop table job; --",
    '<b>"&',
    '=1+1',
    'a\nb',
    '\0',
    '\ud800',
    '😀',
    '%',
    '(',
    'a@b',
    '00000000-0000-0000-0000-000000000000',
  ],
];
const NUMBERS = [0, 1, 2, -1, 0.5, 1000, 2 ** 31, 2 ** 53, 1e308];

export const oddText = fc.oneof(
  { arbitrary: fc.constantFrom(...PLAUSIBLE), weight: 3 },
  { arbitrary: fc.constantFrom(...EXTREME), weight: 2 },
);
const junk = fc.oneof(oddText, fc.constantFrom(null, true, [], {}, [[]], ...NUMBERS), fc.jsonValue({ maxDepth: 2 }));

function textFor({ pattern, format }) {
  const form = format?.startsWith('date')
    ? format === 'date'
      ? /^[\d-]{10}$/
      : /T.*(Z|\+.*)$/
    : pattern && new RegExp(pattern, 'u');
  const fitting = form ? [...PLAUSIBLE, ...EXTREME].filter((text) => form.test(text)) : [];
  return fitting.length > 0 ? fc.constantFrom(...fitting) : oddText;
}

function conforming(schema) {
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (Array.isArray(schema.type)) return fc.oneof(...schema.type.map((type) => conforming({ ...schema, type })));
  if (schema.type === 'null') return fc.constant(null);
  if (schema.type === 'string') return textFor(schema);
  if (schema.type === 'boolean') return fc.boolean();
  if (schema.type === 'integer' || schema.type === 'number')
    return fc.constantFrom(schema.minimum ?? 0, schema.maximum ?? 2 ** 53, 1, 2);
  if (schema.type === 'array')
    return fc.array(oddValueFor(schema.items ?? {}), { minLength: schema.minItems, maxLength: 3 });
  if (schema.properties) {
    const fields = Object.entries(schema.properties).map(([name, field]) => [
      name,
      schema.required?.includes(name)
        ? oddValueFor(field)
        : fc.oneof(oddValueFor(field), fc.constant(undefined), fc.constant(undefined)),
    ]);
    return fc.record(Object.fromEntries(fields));
  }
  const [values = schema.additionalProperties] = Object.values(schema.patternProperties ?? {});
  return values
    ? fc.dictionary(fc.constantFrom('jobs', 'cpu', 'gpu', 'owls', 'constructor', 'A'), oddValueFor(values), {
        minKeys: 1,
        maxKeys: 2,
      })
    : junk;
}

/** Mostly what a schema allows, at its extremes, and now and then anything at all. */
export const oddValueFor = (schema) =>
  fc.oneof({ arbitrary: conforming(schema), weight: 20 }, { arbitrary: junk, weight: 1 });
