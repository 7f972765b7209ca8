import { CamelCasePlugin, Kysely, PostgresDialect } from 'kysely';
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

/** Opens a pool that sees one service's schema. Names are snake_case in SQL and camelCase in TypeScript. */
export function openDatabase<Tables>(url: string, schema: Backend, log: Logger): Kysely<Tables> {
  const pool = new pg.Pool({ ...connectionOptions(url, schema), idleTimeoutMillis: 300_000 });
  // A lost connection fails its own query; without listeners it would also end the process.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', (error) => log.warn({ err: error }, 'lost a database connection')));
  return new Kysely<Tables>({
    dialect: new PostgresDialect({ pool }),
    plugins: [new CamelCasePlugin({ maintainNestedObjectKeys: true })],
  });
}
