import { sql } from 'kysely';
import type { Db } from '../../tables.ts';

const LOCK = sql`hashtext('scheduler.local-engine')`;

/** The right to run the local engine. It lasts as long as its connection, so any query through that proves it. */
export interface Lease {
  connection: Db;
  release(): Promise<void>;
}

/** Undefined while another scheduler has it. */
export function tryLease(db: Db): Promise<Lease | undefined> {
  const lease = Promise.withResolvers<Lease | undefined>();
  const released = Promise.withResolvers<void>();
  const held = db
    .connection()
    .execute(async (connection) => {
      const { rows } = await sql<{ locked: boolean }>`select pg_try_advisory_lock(${LOCK}) as locked`.execute(
        connection,
      );
      if (!rows[0]?.locked) return lease.resolve(undefined);
      lease.resolve({ connection, release });
      await released.promise;
      await sql`select pg_advisory_unlock(${LOCK})`.execute(connection);
    })
    // Once the lease has been given out, an error means that the connection died, and the lock with it.
    .catch(lease.reject);

  function release(): Promise<void> {
    released.resolve();
    return held;
  }
  return lease.promise;
}
