import { type Kysely, sql, type Transaction } from 'kysely';

export type Serially<Tables> = <Result>(work: (trx: Transaction<Tables>) => Promise<Result>) => Promise<Result>;

/**
 * Runs transactions one at a time, across all replicas. What one loads cannot change before it writes, so rules need
 * no row locks and nothing can deadlock. Throughput comes from batching instead.
 */
export function serialTransactions<Tables>(db: Kysely<Tables>, lockName: string): Serially<Tables> {
  // Writers queue here first, so that they do not take every pooled connection from the readers.
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(() =>
      db.transaction().execute(async (trx) => {
        await sql`select pg_advisory_xact_lock(hashtext(${lockName}))`.execute(trx);
        return work(trx);
      }),
    );
    last = result.catch(() => {});
    return result;
  };
}

/** Runs long work unless another process is already at it, and says whether it ran. The lock dies with its holder. */
export function unlessBusy<Tables>(db: Kysely<Tables>, lockName: string, work: () => Promise<void>): Promise<boolean> {
  return db.connection().execute(async (connection) => {
    const attempt = sql<{ locked: boolean }>`select pg_try_advisory_lock(hashtext(${lockName})) as locked`;
    if (!(await attempt.execute(connection)).rows[0]?.locked) return false;
    try {
      await work();
      return true;
    } finally {
      await sql`select pg_advisory_unlock(hashtext(${lockName}))`.execute(connection);
    }
  });
}
