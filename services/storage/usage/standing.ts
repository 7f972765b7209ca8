import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { sql } from 'kysely';
import type { QuotaStanding } from '#api/events.ts';
import { type Course, isCurrent, type Member } from '#policy/state.ts';
import { distinct, indexBy } from '#shared/collections.ts';
import { insertRows, isAnyOf } from '#shared/db/rows.ts';
import { publish } from '#shared/events/outbox.ts';
import { idsOf } from '../directories/ids.ts';
import type { Db, Directory } from '../tables.ts';
import type { Volumes } from '../volumes/store.ts';

type Excess = NonNullable<QuotaStanding['over']>;
type Charged = Excess & Pick<Course, 'endsAt'> & Pick<Member, 'personId' | 'extendedTo' | 'leftAt'>;

export const isOver = ({ quotaBytes }: Pick<Directory, 'quotaBytes'>, usedBytes: number | null | undefined): boolean =>
  (usedBytes ?? 0) > (quotaBytes ?? Infinity);

export async function isAnyOver(db: Db, rows: Directory[]): Promise<boolean> {
  if (rows.length === 0) return false;
  const measured = db
    .selectFrom('usage')
    .selectAll()
    .where(isAnyOf('directoryId', idsOf(rows)));
  const usages = indexBy(await measured.execute(), ({ directoryId }) => directoryId);
  return rows.some((row) => isOver(row, usages.get(row.id)?.usedBytes));
}

/**
 * Who has more than a quota that nothing enforces: in their home, their scratch, or their or their team's workspace.
 * It counts only while they can tidy it: its volume is there, and a workspace is still open to them.
 */
async function loadExcesses(db: Db, volumes: Volumes, now: Date): Promise<Map<number, Excess>> {
  const missingRoots = [...volumes.values()].filter(({ absence }) => absence).map(({ root }) => root);
  const { rows } = await sql<Charged>`
    select coalesce(directory.person_id, member.person_id) as person_id, area, used_bytes, quota_bytes,
      course.ends_at, extended_to, left_at
    from directory
    join usage on usage.directory_id = directory.id
    left join course on course.id = directory.course_id
    left join member on member.course_id = directory.course_id
      and (member.team_id = directory.team_id or member.person_id = directory.person_id)
    where state = 'live' and custody <> 'none' and not enforced and used_bytes > quota_bytes
      and (area in ('home', 'scratch') or member.id is not null) and root <> all(${missingRoots})
    order by directory.id desc`.execute(db);
  // Of a person's several, the one with the lowest id comes last and is kept.
  return new Map(
    rows
      .filter((row) => isCurrent(row, row, now))
      .map(({ personId, area, usedBytes, quotaBytes }) => [personId, { area, usedBytes, quotaBytes }]),
  );
}

/** Tells the scheduler whose standing has changed. */
export async function publishStandings(trx: Db, volumes: Volumes): Promise<void> {
  const excesses = await loadExcesses(trx, volumes, new Date());
  const told = new Map(
    (await trx.selectFrom('standing').selectAll().execute()).map(({ personId, over }) => [personId, over]),
  );
  const changed = distinct([...excesses.keys(), ...told.keys()]).filter(
    (id) => !isDeepStrictEqual(excesses.get(id), told.get(id)),
  );
  if (changed.length === 0) return;

  const { version } = await trx
    .selectNoFrom(sql<number>`nextval('standing_version')`.as('version'))
    .executeTakeFirstOrThrow();
  const standings = changed.map((personId) => ({ personId, over: excesses.get(personId) ?? null }));
  await trx.deleteFrom('standing').where(isAnyOf('personId', changed)).execute();
  const exceeding = standings.filter(({ over }) => over);
  await insertRows(trx, 'standing', exceeding);
  const news = standings.map((standing) => ({ ...standing, version }));
  await publish(trx, 'quota', news, { requestId: randomUUID() });
}
