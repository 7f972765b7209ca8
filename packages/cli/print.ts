import { formatDuration, formatSize } from '#policy/quantities.ts';

/** What a command found: `data` for scripts, and the same as `lines` for people. */
export interface Report {
  data: unknown;
  lines: string[];
  exitCode?: number;
}

/** What each column shows of a row, by its heading. */
export type Columns<Row> = Record<string, (row: Row) => string | number | null | undefined>;

/** Names and reasons come from users, and a control character in one could drive the reader's terminal. */
export const asText = (line: string): string => line.replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\uFFFD');

export function table<Row>(rows: readonly Row[], columns: Columns<Row>, ifEmpty = 'None.'): string[] {
  if (rows.length === 0) return [ifEmpty];
  const grid = [
    Object.keys(columns),
    ...rows.map((row) => Object.values(columns).map((cellOf) => String(cellOf(row) ?? '-'))),
  ];
  const widths = Object.keys(columns).map((_, index) =>
    grid.reduce((widest, cells) => Math.max(widest, cells[index]?.length ?? 0), 0),
  );
  return grid.map((cells) =>
    cells
      .map((cell, index) => cell.padEnd(widths[index] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export const listing = <Row>(items: Row[], columns: Columns<Row>, ifEmpty?: string): Report => ({
  data: items,
  lines: table(items, columns, ifEmpty),
});

export const oneRow = <Row>(item: Row, columns: Columns<Row>): Report => ({
  data: item,
  lines: table([item], columns),
});

export const hours = (seconds: number | null): string => (seconds === null ? 'unlimited' : formatDuration(seconds));
export const size = (bytes: number | null): string | null => (bytes === null ? null : formatSize(bytes));
export const percent = (share: number): string => `${Math.round(share * 100)}%`;

/** An instant in the reader's own time zone. `Intl` would take longer to start than the request takes. */
export function when(instant: string | null, otherwise = '-'): string {
  if (!instant) return otherwise;
  const date = new Date(instant);
  const onTheWall = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return onTheWall.toISOString().replace(/T(\d\d:\d\d).*/, ' $1');
}

/** Shows progress on a terminal, in one line that the next replaces. An empty one clears it. */
export function progress(line: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${asText(line)}`);
}
