import addressparser from 'nodemailer/lib/addressparser';
import { sum } from '#shared/collections.ts';
import { isAddress, isLogin } from '../identity/logins.ts';
import { MAX_ROWS, type Roster, type Row, tidy, tooManyRows, unreadable } from './rows.ts';

/** A full course pasted from a mail program, with names. */
const MAX_CHARACTERS = 100 * MAX_ROWS;
/** Headings that must not become logins. Below one about names, nothing is a login. */
const NAME_HEADING = /^(names?|(first|last|sur|full) ?name|(vor|nach|familien)name)$/;
const LIST_HEADING = /^(students?|participants?|members?|roster|teilnehmer|teilnehmende|studierende)$/;

/** Some programs put only a space between addresses, which the standard's parser does not take. */
const withCommas = (line: string): string => line.replace(/(>|@[\w.-]+) (?=[^(<,;])/g, '$1, ');

function readAddresses(text: string, line: number, roster: Roster): void {
  const found = addressparser(withCommas(text), { flatten: true }).map(({ address = '' }) => address.toLowerCase());
  for (const address of found.filter(isAddress)) roster.entries.push({ line, address });
  if (found.length === 0 || !found.every(isAddress)) {
    roster.unresolved.push({ line, reason: 'It holds something that is not an address. Names are never matched.' });
  }
}

/** Reads a file without a header: one login a line, or addresses in any number and form. */
export function readList(rows: Row[]): Roster {
  const lines = rows.map(({ line, cells }) => ({ line, text: cells.join(' ') }));
  if (sum(lines, ({ text }) => text.length) > MAX_CHARACTERS) {
    throw unreadable(
      'The file has no header with a login or address column, and is too long for a list of one course.',
    );
  }

  // An address may be there twice, once as its own name.
  if (sum(lines, ({ text }) => text.split('@', 3 * MAX_ROWS).length - 1) > 2 * MAX_ROWS) throw tooManyRows();

  const roster: Roster = { entries: [], skipped: [], unresolved: [] };
  let isBelowNames = false;
  for (const [index, { line, text }] of lines.entries()) {
    const word = tidy(text)
      .toLowerCase()
      .replace(/^"|"?[,; ]{0,100}$/g, '');
    if (word.includes('@')) readAddresses(tidy(text), line, roster);
    else if (word === '') continue;
    else if (word.startsWith('#') || word.startsWith('sep=')) roster.skipped.push({ line, reason: 'It is a comment.' });
    else if (index === 0 && (NAME_HEADING.test(word) || LIST_HEADING.test(word))) {
      isBelowNames = NAME_HEADING.test(word);
      roster.skipped.push({ line, reason: 'It is a heading.' });
    } else if (isLogin(word) && !isBelowNames) roster.entries.push({ line, login: word });
    else {
      const reason =
        'It is not one login or address. If the file is a table, name its column with loginColumn or mailColumn.';
      roster.unresolved.push({ line, reason });
    }
    if (roster.entries.length > MAX_ROWS) throw tooManyRows();
  }
  return roster;
}
