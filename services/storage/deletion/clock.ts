import { readFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { sql } from 'kysely';
import { upsertRows } from '#shared/db/rows.ts';
import type { ClockReading, Db } from '../tables.ts';
import { clockJump, clockSkew } from './guards.ts';

const readClock = (): ClockReading => ({
  bootId: readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim(),
  at: new Date(),
  uptimeSeconds: uptime(),
});

const remember = (db: Db, reading: ClockReading): Promise<void> =>
  upsertRows(db, 'clockReading', [reading], { key: ['bootId'] });

async function examine(db: Db): Promise<{ reading: ClockReading; doubt: string | null }> {
  const readings = await db.selectFrom('clockReading').selectAll().orderBy('at', 'desc').execute();
  const { rows } = await sql<{ at: Date }>`select clock_timestamp() as at`.execute(db);
  const reading = readClock();
  const before = readings.find(({ bootId }) => bootId === reading.bootId) ?? readings[0];
  return {
    reading,
    doubt: clockJump(before, reading) ?? clockSkew("the database's", rows[0]?.at ?? reading.at, reading.at),
  };
}

/** Why the time of day cannot be relied on, if so. */
export const clockDoubt = async (db: Db): Promise<string | null> => (await examine(db)).doubt;

/** Notes the time if it is plausible. After a jump the last good reading stays, so the doubt lasts until it is resolved. */
export async function advanceClock(db: Db): Promise<boolean> {
  const { reading, doubt } = await examine(db);
  if (doubt === null) await remember(db, reading);
  return doubt === null;
}

export async function acceptClock(db: Db): Promise<void> {
  await db.deleteFrom('clockReading').execute();
  await remember(db, readClock());
}
