import { CamelCasePlugin, Kysely, PostgresDialect, type PostgresPoolClient, sql } from 'kysely';
import pg from 'pg';
import type { Logger } from '../log.ts';
import type { Backend } from '../settings.ts';

const CONNECT_TIMEOUT_MS = 5000;
/** A frozen process must not keep its locks for ever. */
const IDLE_TRANSACTION_MS = 20_000;

// Ids, seconds and bytes are bigint columns whose values all fit a double.
pg.types.setTypeParser(pg.types.builtins.INT8, Number);
pg.types.setTypeParser(pg.types.builtins.NUMERIC, Number);

export const connectionOptions = (url: string, schema: Backend): pg.ClientConfig => ({
  connectionString: url,
  application_name: `bursar-${schema}`,
  options: `-c search_path=${schema} -c jit=off`,
  connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
  idle_in_transaction_session_timeout: IDLE_TRANSACTION_MS,
  keepAlive: true,
});

const PREPARED_MARK = '/* prepared */';

/** Put first in a hot statement, it has each connection plan the statement once. Its text must not vary with the data. */
export const prepared = sql.raw(PREPARED_MARK);

const statementNames = new Map<string, string>();

/** Kysely never names a statement, and only a named one keeps its plan. */
function namingStatements(client: pg.PoolClient): PostgresPoolClient {
  const query = (text: string, values: unknown[]): Promise<pg.QueryResult> => {
    if (!text.startsWith(PREPARED_MARK)) return client.query(text, values);
    if (!statementNames.has(text)) statementNames.set(text, `statement${statementNames.size}`);
    return client.query({ name: statementNames.get(text), text, values });
  };
  return { query: query as unknown as PostgresPoolClient['query'], release: () => client.release() };
}

/** Opens a pool that sees one service's schema. Names are snake_case in SQL and camelCase in TypeScript. */
export function openDatabase<Tables>(url: string, schema: Backend, log: Logger): Kysely<Tables> {
  const pool = new pg.Pool({ ...connectionOptions(url, schema), idleTimeoutMillis: 300_000 });
  // A lost connection fails its own query; without listeners it would also end the process.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', (error) => log.warn({ err: error }, 'lost a database connection')));
  return new Kysely<Tables>({
    dialect: new PostgresDialect({
      pool: { connect: () => pool.connect().then(namingStatements), end: () => pool.end() },
    }),
    plugins: [new CamelCasePlugin({ maintainNestedObjectKeys: true })],
  });
}
