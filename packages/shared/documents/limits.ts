import { CST, isAlias, isCollection, isPair, isScalar, Lexer } from 'yaml';
import { sum } from '../collections.ts';
import { Problem } from '../problem.ts';
import { MAX_DEPTH } from './validate.ts';

// Ten megabytes of brackets cost a parser a gigabyte, so a document is measured by passes that build nothing.

const MAX_ALIASES = 100;
/** Room for 20,000 people, each named twice and each in a team of their own. */
const MAX_VALUES = 100_000;
const MAX_YAML_TOKENS = 6 * MAX_VALUES;
const MAX_YAML_CHARACTERS = 3_000_000;
const BEFORE_A_VALUE = new Set<CST.TokenType | null>(['seq-item-ind', 'explicit-key-ind', 'map-value-ind', 'comma']);

const refusal = (complaint: string, limit: number): Problem =>
  new Problem(400, 'invalid_request', `The document ${complaint}.`, { limit });
const tooMuch = (): Problem =>
  refusal(`is too large: it may hold ${MAX_VALUES} values, and a course 20000 people`, MAX_VALUES);

export function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw refusal(`is nested more than ${MAX_DEPTH} levels deep`, MAX_DEPTH);
}

export function checkJsonText(text: string): void {
  let [depth, values, isInString] = [0, 0, false];
  for (let index = 0; index < text.length; index++) {
    const character = text.charAt(index);
    if (character === '"') isInString = !isInString;
    else if (isInString) index += Number(character === '\\');
    else if (character === ']' || character === '}') depth--;
    else if (character === '[' || character === '{' || character === ',') {
      if (character !== ',') checkDepth(++depth);
      if (++values > MAX_VALUES) throw tooMuch();
    }
  }
}

export function checkYamlText(text: string): void {
  let [tokens, values, aliases, depth, characters, isScalarText] = [0, 0, 0, 0, 0, false];
  for (const lexeme of new Lexer().lex(text)) {
    const type: CST.TokenType | null = isScalarText ? null : CST.tokenType(lexeme);
    isScalarText = type === 'scalar';
    if (type !== 'comment' && type !== 'space') characters += lexeme.length;
    if (type === 'flow-seq-end' || type === 'flow-map-end') depth--;
    if (type === 'flow-seq-start' || type === 'flow-map-start') checkDepth(++depth);
    if (type === 'alias' && ++aliases > MAX_ALIASES) throw refusal(`has more than ${MAX_ALIASES} aliases`, MAX_ALIASES);
    if (BEFORE_A_VALUE.has(type)) values++;
    if (++tokens > MAX_YAML_TOKENS || values > MAX_VALUES || characters > MAX_YAML_CHARACTERS) throw tooMuch();
  }
}

/** Counts a YAML node's values as they will be once its aliases are written out, and refuses too many. */
export function checkExpansion(node: unknown, anchored = new Map<string, number>()): number {
  if (isAlias(node)) return anchored.get(node.source) ?? 0;
  if (isPair(node)) return checkExpansion(node.key, anchored) - 1 + checkExpansion(node.value, anchored);
  if (!isScalar(node) && !isCollection(node)) return 1;
  // An alias inside its own anchor has no end.
  if (node.anchor) anchored.set(node.anchor, Infinity);
  // A long text counts as many values, or a hundred aliases could repeat a megabyte.
  const size = isScalar(node)
    ? 1 + Math.floor(String(node.value).length / 100)
    : 1 + sum<unknown>(node.items, (item) => checkExpansion(item, anchored));
  if (size > MAX_VALUES) throw tooMuch();
  if (node.anchor) anchored.set(node.anchor, size);
  return size;
}
