import { type Expression, type SqlBool, sql } from 'kysely';
import type { DirectoryView } from '#api/storage/usage.ts';
import { paginate } from '#shared/http/pages.ts';
import { notFound } from '#shared/problem.ts';
import { loadSite } from '../context.ts';
import { keepForMs } from '../deletion/guards.ts';
import { Id } from '../lookup.ts';
import type { Db } from '../tables.ts';

const instant = (date: Date | null): string | null => date?.toISOString() ?? null;

/** Bursar did not make it, and sets no quota on it. One that is pending has no custody only because it does not exist. */
export const awaitsAdoption = ({ custody, state }: Pick<DirectoryView, 'custody' | 'state'>): boolean =>
  custody === 'none' && state !== 'pending';

/** A page of the directories that meet all conditions, which may also name `person.login` and `course.tag`. */
export async function listDirectories(
  db: Db,
  conditions: Expression<SqlBool>[],
  query: { limit?: number; cursor?: string } = {},
): Promise<{ items: DirectoryView[]; next: string | null }> {
  const rows = db
    .selectFrom('directory')
    .leftJoin('person', 'person.id', 'directory.personId')
    .leftJoin('course', 'course.id', 'directory.courseId')
    .leftJoin('team', 'team.id', 'directory.teamId')
    .leftJoin('usage', 'usage.directoryId', 'directory.id')
    .leftJoin('quotaException', 'quotaException.directoryId', 'directory.id')
    .selectAll('directory')
    .select([
      'login as user',
      'tag as course',
      'team.name as team',
      'usedBytes',
      'measuredAt',
      'quotaException.endsAt as exceptionUntil',
    ])
    .where(({ and }) => and(conditions))
    .orderBy('directory.id');
  const [{ items, next }, site] = await Promise.all([
    paginate(
      query,
      Id,
      ({ after = 0, fetch }) => rows.where('directory.id', '>', after).limit(fetch).execute(),
      ({ id }) => id,
    ),
    loadSite(db),
  ]);
  const views = items.map((row) => ({
    ...row,
    id: String(row.id),
    path: row.move?.path ?? row.path,
    quotaBytes: awaitsAdoption(row) ? null : row.quotaBytes,
    measuredAt: instant(row.measuredAt),
    exceptionUntil: instant(row.exceptionUntil),
    endsAt: row.custody === 'full' ? instant(row.endsAt) : null,
    deleteAfter: instant(row.setAsideAt && new Date(row.setAsideAt.getTime() + keepForMs(site))),
  }));
  return { items: views, next };
}

export async function viewDirectory(db: Db, id: number): Promise<DirectoryView> {
  const [view] = (await listDirectories(db, [sql`directory.id = ${id}`])).items;
  if (!view) throw notFound('There is no such directory. GET /v1/storage/directories lists them.');
  return view;
}
