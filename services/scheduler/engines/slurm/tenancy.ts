import { sql } from 'kysely';
import type { Db } from '../../tables.ts';

/** Recorded before the first account is made, so that no outage or restart lets Bursar walk away from one. */
export async function beginTenancy(db: Db): Promise<void> {
  await sql`insert into slurm_tenancy values (true) on conflict do nothing`.execute(db);
}

export async function endTenancy(db: Db): Promise<void> {
  await db.deleteFrom('slurmTenancy').execute();
}

/** Whether Slurm may hold accounts of Bursar's. Jobs would run in them uncharged if Bursar stopped watching. */
export async function isTenant(db: Db): Promise<boolean> {
  return (await db.selectFrom('slurmTenancy').select('id').executeTakeFirst()) !== undefined;
}
