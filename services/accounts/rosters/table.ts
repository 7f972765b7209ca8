import { distinct } from '#shared/collections.ts';
import { isAddress, isLogin } from '../identity/logins.ts';
import { type Header, keyOf } from './columns.ts';
import { type Entry, type ReadOptions, type Roster, type Row, tidy } from './rows.ts';

const MAX_LABEL_LENGTH = 200;

/** Rows that a gradebook adds, told by one of their cells. */
const GRADEBOOK_ROW =
  /^(points possible|mögliche punkte|manual posting|muted|student, test|test student|total|summe)$/i;
/** Canvas's test student, and Blackboard's preview of a teacher. */
const TEST_ACCOUNT = /^[0-9a-f]{40}$|_previewuser$/;
const NOT_ADMITTED = /wait|warte|antrag|anträge|bewerb|kandidat|applica|subscri|request|dropped|withdrawn|abgemeldet/i;
const STAFF = /tutor|admin|leit|teach|instructor|lecturer|dozent|trainer|assist|^ta$/i;
const STUDENT = /mitglied|member|student|studier|teilnehm|participant/i;

type Verdict = { entry: Omit<Entry, 'line'> } | { skipped: string } | { unresolved: string };

/** Whether `text` fits a pattern in which `*` is any text. Unlike a regular expression, it cannot be made slow. */
function fits(text: string, pattern: string): boolean {
  const [first = '', ...parts] = pattern.toLowerCase().split('*');
  const last = parts.pop();
  const lower = text.toLowerCase();
  if (last === undefined) return lower === first;
  let position = lower.startsWith(first) ? first.length : Infinity;
  for (const part of parts) {
    const found = lower.indexOf(part, position);
    position = found < 0 || position > lower.length ? Infinity : found + part.length;
  }
  return position <= lower.length - last.length && lower.endsWith(last);
}

function teamIn(cell: string, heading: string, pattern = '*'): { label?: string } | { unresolved: string } {
  // A column of group names holds one each, commas and all. Moodle's "Groups" joins several.
  const groups = keyOf(heading).endsWith('name') ? [cell] : cell.split(/[,;] /);
  const [label, ...others] = distinct(groups.filter((group) => group !== '' && fits(group, pattern)));
  if (others.length > 0) {
    const shown = cell.slice(0, MAX_LABEL_LENGTH);
    return { unresolved: `It has several groups (${shown}). Say which are teams with teamPattern, such as "Team *".` };
  }
  return (label?.length ?? 0) > MAX_LABEL_LENGTH ? { unresolved: "Its group's name is too long." } : { label };
}

function judgeStanding(standing: string, heading: string): Verdict | undefined {
  if (NOT_ADMITTED.test(standing)) return { skipped: 'It is on the waiting list, has only applied, or has left.' };
  if (STAFF.test(standing)) return { skipped: 'It is staff, and a roster adds students only.' };
  // In ILIAS's column, every value but a member's is someone who is not in the course.
  const isDoubtful = /^roll?estatus$/.test(keyOf(heading)) && !STUDENT.test(standing);
  return isDoubtful ? { unresolved: 'Its role is not one that Bursar knows as a student.' } : undefined;
}

const widthOf = ({ cells }: Row): number => cells.findLastIndex((cell) => cell.trim() !== '') + 1;

function judge(row: Row, { row: headings, columns }: Header, { hasTeams, teamPattern }: ReadOptions): Verdict {
  const cell = (index = -1, { cells } = row): string => tidy(cells[index] ?? '');
  const login = cell(columns.login).toLowerCase();
  const address = cell(columns.mail)
    .toLowerCase()
    .replace(/^mailto:/, '');

  const first = columns.login ?? columns.mail;
  if (cell(first) === cell(first, headings)) return { skipped: 'It repeats the header.' };
  if (row.cells.some((text) => text.includes('\n') && text.includes('"'))) {
    return { unresolved: 'A stray quotation mark joins it with the lines below.' };
  }
  // An unquoted separator in a name shifts the cells, and a first name would pass for a login.
  if (widthOf(row) > headings.cells.length) return { unresolved: 'It has more cells than the header.' };
  if (TEST_ACCOUNT.test(login)) return { skipped: "It is the platform's test account." };
  if (!isAddress(address) && (login === '' || GRADEBOOK_ROW.test(login))) {
    if (row.cells.some((text) => GRADEBOOK_ROW.test(text.trim()))) return { skipped: 'It is not a student.' };
  }
  if (/^(no|nein)$/i.test(cell(columns.availability))) return { skipped: 'It is marked as unavailable.' };
  const standing = judgeStanding(cell(columns.standing), cell(columns.standing, headings));
  if (standing) return standing;

  const entry = {
    ...((isLogin(login) || isAddress(login)) && { login }),
    ...(isAddress(address) && { address }),
  };
  if (!entry.login && !entry.address) return { unresolved: 'It has no valid login or address.' };
  const team = hasTeams ? teamIn(cell(columns.team), cell(columns.team, headings), teamPattern) : {};
  return 'unresolved' in team ? team : { entry: { ...entry, ...team } };
}

function judgeAboveHeader({ cells }: Row, header: Header): Verdict {
  // In a plain list, what was taken for the header may be someone whose login is "user".
  const text = tidy(cells.join(' ')).toLowerCase();
  const mayBeListed = header.row.cells.length === 1 && (isLogin(text) || isAddress(text));
  return mayBeListed
    ? { unresolved: `It is above the header on line ${header.row.line}.` }
    : { skipped: 'It is above the header.' };
}

/** Reads rows by their header. */
export function readTable(rows: Row[], header: Header, options: ReadOptions): Roster {
  const roster: Roster = { entries: [], skipped: [], unresolved: [] };
  for (const row of rows) {
    const { line } = row;
    if (line === header.row.line) continue;
    const verdict = line < header.row.line ? judgeAboveHeader(row, header) : judge(row, header, options);
    if ('entry' in verdict) roster.entries.push({ line, ...verdict.entry });
    else if ('skipped' in verdict) roster.skipped.push({ line, reason: verdict.skipped });
    else roster.unresolved.push({ line, reason: verdict.unresolved });
  }
  return roster;
}
