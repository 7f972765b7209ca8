import { Composer, CST, isAlias, isMap, isScalar, isSeq, Lexer, Parser, type YAMLMap } from 'yaml';
import { sum } from '../collections.ts';
import { errorMessage, Problem } from '../problem.ts';
import { decodeText } from './text.ts';
import { MAX_DEPTH } from './validate.ts';

const MAX_ALIASES = 100;
/** Room for 20,000 people, each named twice and each in a team of their own. */
const MAX_VALUES = 100_000;
const MAX_YAML_TOKENS = 6 * MAX_VALUES;
const MAX_YAML_SCALAR_CHARACTERS = 3_000_000;

export type Syntax = 'json' | 'yaml';

const refusal = (complaint: string, facts?: Record<string, unknown>): Problem =>
  new Problem(400, 'invalid_request', `The document ${complaint}.`, facts);
const tooDeep = (): Problem => refusal(`is nested more than ${MAX_DEPTH} levels deep`, { limit: MAX_DEPTH });
const tooMuch = (): Problem =>
  refusal(`is too large: it may hold ${MAX_VALUES} values, and a course 20000 people`, { limit: MAX_VALUES });

/*
 * Ten megabytes of brackets cost a parser a gigabyte, so the limits are checked by a pass that builds nothing.
 */

function checkJsonText(text: string): void {
  let [depth, values, isInString] = [0, 0, false];
  for (let index = 0; index < text.length; index++) {
    const character = text.charAt(index);
    if (character === '"') isInString = !isInString;
    else if (isInString) index += Number(character === '\\');
    else if (character === ']' || character === '}') depth--;
    else if (character === '[' || character === '{' || character === ',') {
      if (character !== ',' && ++depth > MAX_DEPTH) throw tooDeep();
      if (++values > MAX_VALUES) throw tooMuch();
    }
  }
}

function checkYamlText(text: string): void {
  const seen = { tokens: 0, aliases: 0, depth: 0, characters: 0 };
  let isScalarText = false;
  for (const lexeme of new Lexer().lex(text)) {
    const type: CST.TokenType | null = isScalarText ? null : CST.tokenType(lexeme);
    isScalarText = type === 'scalar';
    if (type !== 'comment' && type !== 'space') seen.characters += lexeme.length;
    if (type === 'flow-seq-end' || type === 'flow-map-end') seen.depth--;
    if ((type === 'flow-seq-start' || type === 'flow-map-start') && ++seen.depth > MAX_DEPTH) throw tooDeep();
    if (type === 'alias' && ++seen.aliases > MAX_ALIASES) {
      throw refusal(`has more than ${MAX_ALIASES} aliases`, { limit: MAX_ALIASES });
    }
    if (++seen.tokens > MAX_YAML_TOKENS || seen.characters > MAX_YAML_SCALAR_CHARACTERS) throw tooMuch();
  }
}

const failAt = (text: string, offset: number, cause: string): Error =>
  new Error(`${cause} at line ${text.slice(0, offset).split('\n').length}`);

function* yamlTokens(text: string): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      if (token.type === 'error') throw failAt(text, token.offset, token.message.replace(/: ".*/s, ''));
      yield token;
    }
    // The stack also holds the document and the scalar being read.
    if (parser.stack.length > MAX_DEPTH + 2) throw tooDeep();
  }
  yield* parser.end();
}

/** Checks the tree as it will be once its aliases are written out. Repeated keys are found here in linear time. */
function checkYamlTree(text: string, root: unknown): void {
  const anchored = new Map<string, number>();

  function sizeOf(node: unknown): number {
    if (isAlias(node)) {
      const size = anchored.get(node.source);
      if (size === undefined) throw failAt(text, node.range?.[0] ?? 0, 'An alias has no finished anchor before it');
      return size;
    }
    if (!isScalar(node) && !isMap(node) && !isSeq(node)) return 1;
    if (node.anchor) anchored.delete(node.anchor);
    const children = isMap(node) ? valuesOf(node) : isSeq(node) ? node.items : [];
    // A long text counts as many values, or a hundred aliases could repeat a megabyte.
    const ownSize = isScalar(node) ? Math.ceil(String(node.value).length / 100) : 1;
    const size = ownSize + sum(children, sizeOf);
    if (size > MAX_VALUES) throw tooMuch();
    if (node.anchor) anchored.set(node.anchor, size);
    return size;
  }

  function valuesOf({ items, range }: YAMLMap): unknown[] {
    const names = new Set<string>();
    return items.map(({ key, value }) => {
      if (!isScalar(key) || key.anchor) throw failAt(text, range?.[0] ?? 0, 'Map keys must be plain names');
      const name = String(key.value);
      if (names.has(name)) throw failAt(text, key.range?.[0] ?? 0, 'Map keys must be unique');
      names.add(name);
      return value;
    });
  }

  sizeOf(root);
}

function parseYaml(text: string): unknown {
  checkYamlText(text);
  const composer = new Composer({
    schema: 'core',
    merge: true,
    resolveKnownTags: false,
    uniqueKeys: false,
    logLevel: 'error',
  });
  // Left alone, the composer goes on to collect an Error for every fault, and a hostile file is all faults.
  let firstFault: Error | undefined;
  const onError = (source: number | number[] | { offset: number }, _code: string, cause: string): never => {
    const offset = typeof source === 'object' && 'offset' in source ? source.offset : ([source].flat()[0] ?? 0);
    firstFault ??= failAt(text, offset, cause.slice(0, 200));
    throw firstFault;
  };
  Object.assign(composer, { onError });
  const [document, another] = composer.compose(yamlTokens(text), true);
  if (document?.errors[0]) throw document.errors[0];
  if (another) throw new Error('It holds more than one document');
  checkYamlTree(text, document?.contents);
  return document?.toJS({ maxAliasCount: -1 });
}

function parseJson(text: string): unknown {
  checkJsonText(text);
  return JSON.parse(text);
}

/** Turns a file or a request body into plain data. */
export function parseDocument(bytes: Uint8Array, syntax: Syntax): unknown {
  try {
    return (syntax === 'json' ? parseJson : parseYaml)(decodeText(bytes));
  } catch (error) {
    if (error instanceof Problem) throw error;
    // The parsers go on to quote the input, which may hold a secret.
    const [cause] = errorMessage(error).split(/:?\n|, (?:\.\.\.)?"/);
    throw refusal(`is not valid ${syntax.toUpperCase()}: ${cause}`);
  }
}
