import { type Kysely, sql } from 'kysely';
import { misconfigured } from '../problem.ts';
import type { Backend } from '../settings.ts';

/** SQL by name, applied in the order written. A released migration is never edited or renamed. */
export type Migrations = Readonly<Record<string, string>>;

/** Brings a schema up to date in one transaction. Replicas that start together take turns. */
export async function migrate<Tables>(db: Kysely<Tables>, schema: Backend, migrations: Migrations): Promise<void> {
  await db.transaction().execute(async (trx) => {
    await sql`select pg_advisory_xact_lock(hashtext(${`${schema}.migrate`}))`.execute(trx);
    await sql`create schema if not exists ${sql.id(schema)}`.execute(trx);
    await sql`create table if not exists migration (name text primary key, applied_at timestamptz not null)`.execute(
      trx,
    );

    const { rows } = await sql<{ name: string }>`select name from migration`.execute(trx);
    const applied = rows.map(({ name }) => name);
    const unknown = applied.filter((name) => !Object.hasOwn(migrations, name));
    if (unknown.length > 0) {
      throw misconfigured(
        `The ${schema} schema was written by a newer Bursar (migrations ${unknown.join(', ')}). ` +
          'Run that version, or restore a backup made before the upgrade.',
      );
    }
    for (const [name, statements] of Object.entries(migrations)) {
      if (applied.includes(name)) continue;
      await sql.raw(statements).execute(trx);
      await sql`insert into migration values (${name}, now())`.execute(trx);
    }
  });
}
