import { CamelCasePlugin, Kysely, PostgresDialect, type PostgresPoolClient, sql } from 'kysely';
import pg from 'pg';
import type { Logger } from '../log.ts';
import type { Backend } from '../settings.ts';

const CONNECT_TIMEOUT_MS = 5000;

// Ids, seconds and bytes are bigint columns whose values all fit a double.
pg.types.setTypeParser(pg.types.builtins.INT8, Number);
pg.types.setTypeParser(pg.types.builtins.NUMERIC, Number);

export const connectionOptions = (url: string, schema: Backend): pg.ClientConfig => ({
  connectionString: url,
  application_name: `bursar-${schema}`,
  connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
  keepAlive: true,
});

/** What the code relies on, whatever a site's own Postgres or its URL has for defaults. */
const sessionSettings = (schema: Backend): string => `
  set search_path = ${schema};
  set jit = off;
  -- At a stricter level, a transaction that waited for its lock would not see what the last holder wrote.
  set default_transaction_isolation = 'read committed';
  -- The driver reads no other style.
  set datestyle = iso;
  -- A frozen process must not keep its locks for ever.
  set idle_in_transaction_session_timeout = '20s';
  -- What is acknowledged must be on disk. Any other value already says so, and may also wait for a standby.
  select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`;

const PREPARED_MARK = '/* prepared */';

/** Put first in a hot statement, it has each connection plan the statement once. Its text must not vary with the data. */
export const prepared = sql.raw(PREPARED_MARK);

const statementNames = new Map<string, string>();

/** Kysely never names a statement, and only a named one keeps its plan. */
function namingStatements(client: pg.PoolClient): PostgresPoolClient {
  const query = (text: string, values: unknown[]): Promise<pg.QueryResult> => {
    if (!text.startsWith(PREPARED_MARK)) return client.query(text, values);
    return client.query({ name: statementNames.getOrInsert(text, `statement${statementNames.size}`), text, values });
  };
  return { query: query as unknown as PostgresPoolClient['query'], release: () => client.release() };
}

/** Opens a pool that sees one service's schema. Names are snake_case in SQL and camelCase in TypeScript. */
export function openDatabase<Tables>(url: string, schema: Backend, log: Logger): Kysely<Tables> {
  const pool = new pg.Pool({
    ...connectionOptions(url, schema),
    idleTimeoutMillis: 300_000,
    onConnect(client) {
      // A lost connection fails its own query; without listeners here and on the pool it would also end the process.
      client.on('error', (error) => log.warn({ err: error }, 'lost a database connection'));
      return client.query(sessionSettings(schema));
    },
  });
  pool.on('error', () => {});
  return new Kysely<Tables>({
    dialect: new PostgresDialect({
      pool: { connect: () => pool.connect().then(namingStatements), end: () => pool.end(), options: pool.options },
    }),
    plugins: [new CamelCasePlugin({ maintainNestedObjectKeys: true })],
  });
}
