import { once } from 'node:events';
import { existsSync, mkdtempDisposableSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import pg from 'pg';
import { AREAS, areaRoot } from '#policy/layout.ts';
import { identityRules } from '#policy/site/people.ts';
import type { SiteDocument } from '#policy/site.ts';
import { migrations as accounts } from '#services/accounts/migrations.ts';
import { migrations as scheduler } from '#services/scheduler/migrations.ts';
import { migrations as storage } from '#services/storage/migrations.ts';
import { connectRedis, QUEUE_PREFIX } from '#shared/events/redis.ts';
import { errorMessage, misconfigured } from '#shared/problem.ts';
import { setting, stateDir } from '#shared/settings.ts';
import { holdsData, query, runPostgresTool, SCHEMAS, withDatabase } from './database.ts';
import { isClaimed } from './state-dir.ts';

/** Jobs since the backup have left output files named by their ids, which new jobs must not take over. */
const JOB_NUMBERS_SKIPPED = 1_000_000;
/** A course's other groups follow the one that owns its folder, and own no directory themselves. */
const UNIX_IDS_SKIPPED = 100;

const refuseNewerSchemas = Object.entries({ accounts, scheduler, storage }).map(
  ([schema, migrations]) => `do $$ begin
    if exists (select from ${schema}.migration where name not in (${Object.keys(migrations).map(pg.escapeLiteral)})) then
      raise 'This backup was written by a newer Bursar. Restore it with that version.';
    end if;
  end $$`,
);

const skipJobNumbers = `insert into scheduler.submission (number, wants_port, request_id)
  select coalesce(max(number), 0) + ${JOB_NUMBERS_SKIPPED}, false, 'restore' from scheduler.submission`;

async function refuseIfInUse(url: string, mayReplace: boolean): Promise<void> {
  const services = SCHEMAS.map((name) => `bursar-${name}`);
  const connected = 'select from pg_stat_activity where datname = current_database() and application_name = any($1)';
  if ((await query(url, connected, [services])).length > 0)
    throw misconfigured('Bursar is using that database. Stop it first.');
  if (!mayReplace && (await holdsData(url))) {
    throw misconfigured('That database already holds data. Give --replace to discard it, after a backup of it.');
  }
}

/** Events from after the backup would carry newer state than the database has. Those from before are sent again. */
async function forgetEvents(dir: string): Promise<void> {
  const url = setting('REDIS_URL');
  if (!url) return rmSync(join(dir, 'redis'), { recursive: true, force: true });
  const redis = connectRedis(url, { retryStrategy: () => null });
  try {
    await once(redis, 'ready');
    for await (const keys of redis.scanStream({ match: `${QUEUE_PREFIX}:*`, count: 1000 })) {
      if (keys.length > 0) await redis.unlink(keys);
    }
  } catch (error) {
    throw misconfigured(`Redis has to be emptied of Bursar's events first, and it failed: ${errorMessage(error)}`);
  } finally {
    redis.disconnect();
  }
}

const entriesOf = (dir: string): string[] =>
  statSync(dir, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(dir).map((name) => join(dir, name)) : [];

/** People since the backup own files. A newcomer who was given one of their ids would own those too. */
async function skipUnixIdsOnDisk(url: string, dir: string): Promise<void> {
  const [stored] = await query<{ document: SiteDocument }>(url, 'select document from accounts.site');
  if (!stored) return;
  const { first, last } = identityRules(stored.document).idRange;
  const directories = AREAS.flatMap((area) => {
    const entries = entriesOf(areaRoot(stored.document, dir, area));
    return area === 'workspace' ? entries.flatMap(entriesOf) : entries;
  });
  const highest = directories
    .flatMap((path) => statSync(path, { throwIfNoEntry: false }) ?? [])
    .flatMap(({ uid, gid }) => [uid, gid])
    .reduce((most, id) => (id >= first && id <= last ? Math.max(most, id) : most), 0);
  const advance = `update accounts.counter set last = $1::bigint + ${UNIX_IDS_SKIPPED} where name = 'unixId' and last < $1`;
  await query(url, advance, [highest]);
}

/** Loads a backup in one transaction, so that one that is damaged or too new changes nothing. */
export async function restore(file: string, options: { dir?: string; replace?: boolean }): Promise<void> {
  const dir = stateDir(options.dir);
  if (!existsSync(file)) throw misconfigured(`There is no file ${file}.`);
  if (await isClaimed(dir)) throw misconfigured(`Bursar is running in ${dir}. Stop it first.`);

  using scratch = mkdtempDisposableSync(join(tmpdir(), 'bursar-restore-'));
  const script = join(scratch.path, 'backup.sql');
  await runPostgresTool('pg_restore', dir, ['--no-owner', '--no-privileges', `--file=${script}`, resolve(file)]).catch(
    (error) => {
      throw misconfigured(`${file} is not a whole backup, so nothing was changed. ${errorMessage(error)}`);
    },
  );
  await withDatabase(dir, async (url) => {
    await refuseIfInUse(url, options.replace ?? false);
    await forgetEvents(dir);
    const steps = [
      `--command=set client_min_messages = error; drop schema if exists ${SCHEMAS} cascade`,
      `--file=${script}`,
      ...[...refuseNewerSchemas, skipJobNumbers].map((statement) => `--command=${statement}`),
    ];
    const strictly = [
      '--no-psqlrc',
      '--quiet',
      '--single-transaction',
      '--set=ON_ERROR_STOP=1',
      '--set=VERBOSITY=terse',
    ];
    await runPostgresTool('psql', dir, [...strictly, ...steps], url);
    await skipUnixIdsOnDisk(url, dir);
  });
  console.log(`Restored ${file}. Start Bursar, then repeat what was done since, revoking tokens first.`);
}
