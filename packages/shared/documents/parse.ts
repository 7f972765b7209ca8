import { Composer, type CST, type Document, isScalar, Lexer, Parser, visit } from 'yaml';
import { errorMessage, Problem } from '../problem.ts';
import { checkDepth, checkExpansion, checkJsonText, checkYamlText } from './limits.ts';
import { decodeText } from './text.ts';

export type Syntax = 'json' | 'yaml';

const faultAt = (text: string, offset: number, cause: string): Error =>
  new Error(`${cause} at line ${text.slice(0, offset).split('\n').length}`);

function* yamlTokens(text: string): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      if (token.type === 'error') throw faultAt(text, token.offset, token.message.replace(/: ".*/s, ''));
      yield token;
    }
    // The stack also holds the document and the scalar being read.
    checkDepth(parser.stack.length - 2);
  }
  yield* parser.end();
}

/** The library's own check for repeated keys takes quadratic time. */
function checkKeys(text: string, document: Document): void {
  visit(document, {
    Map(_, { items, range }) {
      const names = new Set<string>();
      for (const { key } of items) {
        if (!isScalar(key)) throw faultAt(text, range?.[0] ?? 0, 'Map keys must be plain names');
        if (names.has(String(key.value))) throw faultAt(text, key.range?.[0] ?? 0, 'Map keys must be unique');
        names.add(String(key.value));
      }
    },
  });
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
    firstFault ??= faultAt(text, offset, cause.slice(0, 200));
    throw firstFault;
  };
  Object.assign(composer, { onError });
  const [document, another] = composer.compose(yamlTokens(text), true);
  if (!document || another) throw new Error('It must hold one document');
  if (document.errors[0]) throw document.errors[0];
  checkExpansion(document.contents);
  checkKeys(text, document);
  return document.toJS({ maxAliasCount: -1 });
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
    throw new Problem(400, 'invalid_request', `The document is not valid ${syntax.toUpperCase()}: ${cause}.`);
  }
}
