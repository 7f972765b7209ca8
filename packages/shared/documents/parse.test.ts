import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseDocument } from './parse.ts';

const read = (text, syntax = 'yaml') => parseDocument(Buffer.from(text), syntax);
const nested = (levels) => '['.repeat(levels) + ']'.repeat(levels);
const aliases = (count) => `a: &a 1\nb: [${Array(count).fill('*a')}]`;

describe.each(['json', 'yaml'])('%s', (syntax) => {
  const document = { tag: 'ml', name: 'Einführung in das maschinelle Lernen – Übung', students: ['anna'] };
  const text = syntax === 'json' ? JSON.stringify(document, null, 2) : stringify(document);

  test.each([
    ['UTF-8', Buffer.from(text)],
    ['UTF-8 with a BOM', iconv.encode(text, 'utf8', { addBOM: true })],
    ['UTF-16LE', iconv.encode(text, 'utf16le', { addBOM: true })],
    ['UTF-16BE', iconv.encode(text, 'utf16be', { addBOM: true })],
    ['Windows-1252 with CRLF', iconv.encode(text.replaceAll('\n', '\r\n'), 'windows-1252')],
    ['old Mac line ends', Buffer.from(text.replaceAll('\n', '\r'))],
  ])('reads the same in %s', (_, bytes) => expect(parseDocument(bytes, syntax)).toEqual(document));

  test('English with one accent stays UTF-8', () => {
    const name = 'the training of the model and the testing in the café is in the';
    expect(read(JSON.stringify({ name }), syntax)).toEqual({ name });
  });

  test('64 levels are read and 65 refused', () => {
    expect(JSON.stringify(read(nested(64), syntax))).toBe(nested(64));
    expect(() => read(nested(65), syntax)).toThrow('more than 64 levels');
    expect(() => read('['.repeat(9_000_000), syntax)).toThrow('more than 64 levels');
  });

  test('brackets in a text are not levels', () => {
    const name = `\\"${'['.repeat(100)}`;
    expect(read(JSON.stringify({ name }), syntax)).toEqual({ name });
  });

  test('millions of values are refused', () =>
    expect(() => read(`[${'0,'.repeat(4_000_000)}0]`, syntax)).toThrow('too large'));
});

test('a full course in teams of one fits', () => {
  const students = Array.from({ length: 20_000 }, (_, index) => `s${index}`);
  const text = `students:\n${students.map((login) => `  - ${login}\n`).join('')}members:\n${students.map((login) => `  ${login}:\n    - ${login}\n`).join('')}`;
  expect(Object.keys(read(text).members)).toEqual(students);
});

test('100 aliases are read and 101 refused', () => {
  expect(read(aliases(100)).b).toHaveLength(100);
  expect(() => read(aliases(101))).toThrow('more than 100 aliases');
});

test('merge keys work, and a date stays text whatever the directive', () => {
  expect(read('%YAML 1.1\n---\na: &a {x: 1}\nb: {<<: *a, ends: 2027-09-19}').b).toEqual({ x: 1, ends: '2027-09-19' });
});

const doubling = (use) =>
  ['a0: &a0 {x: 1}', ...Array.from({ length: 45 }, (_, n) => `a${n + 1}: &a${n + 1} ${use(`*a${n}`)}`)].join('\n');

test.each([
  ['aliases that double', doubling((alias) => `[${alias}, ${alias}]`), 'too large'],
  ['merges that double', doubling((alias) => `{<<: [${alias}, ${alias}]}`), 'too large'],
  ['an alias inside its anchor', 'a: &a [*a]', 'too large'],
  ['block nesting', '- '.repeat(100_000), 'more than 64 levels'],
  ['a repeated key', 'a: 1\nbudget: 1h\nbudget: 2h', 'must be unique at line 3'],
  ['a list as a key', '[a]: 1', 'must be plain names'],
  ['two documents', 'a: 1\n---\nb: 2', 'must hold one document'],
  ['a tab', 'a:\n\tb: 1', 'at line 2'],
  ['a fault on every line', 'a: "\\q"\n'.repeat(20_000), 'at line 1'],
])('%s is refused with the cause', (_, text, cause) => expect(() => read(text)).toThrow(cause));
