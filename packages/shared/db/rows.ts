import { type Insertable, type Kysely, type RawBuilder, type Selectable, sql } from 'kysely';
import { prepared } from './database.ts';

/*
 * Writes of many rows as one statement with one JSON parameter, so that neither Postgres's limit on parameters nor
 * the cost of building SQL grows with a class. Every row must have the same keys as the first.
 */

type TableOf<Tables> = keyof Tables & string;
type ColumnOf<Tables, T extends keyof Tables> = keyof Tables[T] & string;

interface Recordset {
  columns: string[];
  source: RawBuilder<unknown>;
}

const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
const list = (
  columns: string[],
  write = (column: string): string => `"${column}"`,
  separator = ', ',
): RawBuilder<unknown> => sql.raw(columns.map(write).join(separator));

function recordset(table: string, rows: readonly object[]): Recordset {
  const names = Object.keys(rows[0] ?? {}).map((key) => ({ key, column: snakeCase(key) }));
  const records = rows.map((row) => {
    const record: Record<string, unknown> = {};
    for (const { key, column } of names) record[column] = Reflect.get(row, key);
    return record;
  });
  return {
    columns: names.map(({ column }) => column),
    source: sql`json_populate_recordset(null::${sql.table(table)}, ${JSON.stringify(records)})`,
  };
}

async function insert<Tables>(
  db: Kysely<Tables>,
  table: string,
  rows: readonly object[],
  onConflict: (columns: string[]) => RawBuilder<unknown>,
): Promise<void> {
  if (rows.length === 0) return;
  const { columns, source } = recordset(table, rows);
  await sql`${prepared} insert into ${sql.table(table)} as stored (${list(columns)})
    select ${list(columns)} from ${source} ${onConflict(columns)}`.execute(db);
}

export function insertRows<Tables, T extends TableOf<Tables>>(
  db: Kysely<Tables>,
  table: T,
  rows: readonly Insertable<Tables[T]>[],
  { skipExisting = false }: { skipExisting?: boolean } = {},
): Promise<void> {
  return insert(db, table, rows, () => sql.raw(skipExisting ? 'on conflict do nothing' : ''));
}

/** Inserts or replaces rows by their key. With `ifNewer`, a row replaces only one with a lower `version`. */
export function upsertRows<Tables, T extends TableOf<Tables>>(
  db: Kysely<Tables>,
  table: T,
  rows: readonly Insertable<Tables[T]>[],
  { key, ifNewer = false }: { key: ColumnOf<Tables, T>[]; ifNewer?: boolean },
): Promise<void> {
  return insert(
    db,
    table,
    rows,
    (columns) => sql`on conflict (${list(key.map(snakeCase))})
      do update set ${list(columns, (column) => `"${column}" = excluded."${column}"`)}
      ${sql.raw(ifNewer ? 'where stored.version < excluded.version' : '')}`,
  );
}

/** Sets the given columns of the rows that `key` finds. */
export async function updateRows<Tables, T extends TableOf<Tables>>(
  db: Kysely<Tables>,
  table: T,
  rows: readonly Partial<Selectable<Tables[T]>>[],
  { key }: { key: ColumnOf<Tables, T>[] },
): Promise<void> {
  if (rows.length === 0) return;
  const { columns, source } = recordset(table, rows);
  const keyColumns = key.map(snakeCase);
  const changed = columns.filter((column) => !keyColumns.includes(column));
  // Without the limit Postgres expects 100 rows, and for that many it would rather read all of a middling table.
  await sql`update ${sql.table(table)} as stored set ${list(changed, (column) => `"${column}" = given."${column}"`)}
    from (select * from ${source} limit ${rows.length}) as given
    where ${list(keyColumns, (column) => `stored."${column}" = given."${column}"`, ' and ')}`.execute(db);
}

/** `column = any($1)`: unlike `in`, one parameter however long the list, and valid when it is empty. */
export const isAnyOf = (column: string, values: readonly (string | number)[]): RawBuilder<boolean> =>
  sql<boolean>`${sql.ref(column)} = any(${values})`;
