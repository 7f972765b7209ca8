import { CsvError, type Options, parse } from 'csv-parse/sync';
import { sum } from '#shared/collections.ts';
import { decodeText } from '#shared/documents/text.ts';
import { findHeader, HEADER_ROWS, type Header } from './columns.ts';
import { readList } from './list.ts';
import { MAX_ROWS, type ReadOptions, type Roster, type Row, tooManyRows, unreadable } from './rows.ts';
import { readTable } from './table.ts';
import { isWorkbook, readWorkbook } from './workbook.ts';

const SEPARATORS = ['\t', ';', ',', '|'];
const MAX_TABLE_LINE = 30_000;
/** A full course's gradebook with a hundred assignments. */
const MAX_CELLS = 100 * MAX_ROWS;

function linesOf(text: string): Row[] {
  const rows: Row[] = [];
  let [line, position] = [1, 0];
  for (const { 0: content, index } of text.matchAll(/\S[^\n]*/g)) {
    for (; position < index; position++) line += Number(text[position] === '\n');
    position += content.length;
    // A sheet's empty rows are saved as separators alone.
    if (content.length < MAX_TABLE_LINE && !/[^\s,;"]/.test(content)) continue;
    if (rows.push({ line, cells: [content] }) > MAX_ROWS) throw tooManyRows();
  }
  return rows;
}

function splitCells(text: string, delimiter: string, limits: Options = {}): Row[] {
  const rows: Row[] = [];
  let cellCount = 0;
  parse(text, {
    delimiter,
    record_delimiter: '\n',
    relax_quotes: true,
    relax_column_count: true,
    skip_empty_lines: true,
    skip_records_with_empty_values: true,
    // A tab is both a space and a separator.
    ltrim: delimiter !== '\t',
    ...limits,
    on_record(cells, { lines }) {
      cellCount += cells.length;
      if (cellCount > MAX_CELLS)
        throw unreadable('The file has too many cells. Keep only the columns that name people.');
      const line = lines - sum(cells, (cell) => cell.split('\n').length - 1);
      rows.push({ line, cells });
      return null;
    },
  });
  return rows;
}

/** The separator is the one under which the file has its best header. Counting them would be misled by names and grades. */
function findSeparator(lines: Row[], options: ReadOptions): string | undefined {
  const top = lines.slice(0, HEADER_ROWS).map(({ cells }) => cells.join('').slice(0, MAX_TABLE_LINE));
  const [best] = SEPARATORS.flatMap((separator) => {
    const rows = top.flatMap((line) => splitCells(line, separator, { skip_records_with_error: true }));
    const header = findHeader(rows, options);
    return header ? [{ separator, header }] : [];
  }).sort((a, b) => b.header.score - a.header.score || b.header.row.cells.length - a.header.row.cells.length);
  return best?.separator;
}

function rowsOfText(bytes: Uint8Array, options: ReadOptions): Row[] {
  const text = decodeText(bytes);
  if (text.includes('\0') || /^\s*(%PDF|<(!doctype|html|\?xml|table))/i.test(text.slice(0, 1000))) {
    throw unreadable('The file is neither plain text nor an .xlsx workbook. Save it as CSV or .xlsx.');
  }
  const lines = linesOf(text);
  const separator = findSeparator(lines, options);
  if (separator === undefined) return lines;
  const overlong = lines.find(({ cells: [content = ''] }) => content.length > MAX_TABLE_LINE);
  if (overlong) throw unreadable(`Line ${overlong.line} is too long for a row of a roster.`);
  try {
    return splitCells(text, separator);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // Its own message quotes the file.
    throw unreadable(
      `A quotation mark is never closed, or stands in the middle of a cell, at or above line ${error.lines}.`,
    );
  }
}

function readRows(rows: Row[], header: Header | undefined, options: ReadOptions): Roster {
  if (header) return readTable(rows, header, options);
  const named = [options.loginColumn, options.mailColumn, options.teamColumn].filter(Boolean);
  if (named.length > 0) {
    throw unreadable(`No header in the file has ${named.join(' and ')}, with a column of logins or addresses.`);
  }
  return readList(rows);
}

/** Reads a roster in any form that a TA gets one. */
export async function readRoster(bytes: Uint8Array, options: ReadOptions): Promise<Roster> {
  const sheets = isWorkbook(bytes) ? await readWorkbook(bytes) : [{ name: '', rows: rowsOfText(bytes, options) }];
  const tables = sheets.map((sheet) => ({ ...sheet, header: findHeader(sheet.rows, options) }));
  const withHeader = tables.filter(({ header }) => header);
  const [first, ...others] = withHeader.length > 0 ? withHeader : tables.filter(({ rows }) => rows.length > 0);
  const roster = readRows(first?.rows ?? [], first?.header, options);
  for (const { name } of others) {
    roster.unresolved.push({
      line: 1,
      reason: `Only the sheet "${first?.name}" was read. Upload "${name}" on its own.`,
    });
  }
  return roster;
}
