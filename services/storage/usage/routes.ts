import { sql } from 'kysely';
import type { DirectoryView, usageOperations } from '#api/storage/usage.ts';
import { readEnding } from '#policy/calendar.ts';
import { ifGiven } from '#policy/fields.ts';
import { toBytes } from '#policy/quantities.ts';
import { hasPassed, isCurrent } from '#policy/state.ts';
import { isAnyOf, upsertRows } from '#shared/db/rows.ts';
import { audit } from '#shared/events/outbox.ts';
import type { Caller } from '#shared/http/caller.ts';
import type { Handlers } from '#shared/http/implement.ts';
import { invalid, notFound, Problem } from '#shared/problem.ts';
import { type Context, loadSite } from '../context.ts';
import { mark } from '../directories/dirty.ts';
import { directoryId, idsOf, personalIds } from '../directories/ids.ts';
import { loadAllotments } from '../directories/load.ts';
import { awaitsAdoption, listDirectories, viewDirectory } from '../directories/view.ts';
import { courseOf, personIdOf } from '../lookup.ts';
import type { Db } from '../tables.ts';
import type { Meter } from './meter.ts';

/** Of a course's directories, this many are measured when its list is read; the rest wait for the next round. */
const FRESHENED = 50;

/** The directories that a person can use now, with their own home and scratch whatever became of those. */
async function directoriesOf(db: Db, personId: number): Promise<number[]> {
  const memberships = await db
    .selectFrom('member')
    .innerJoin('course', 'course.id', 'member.courseId')
    .select(['member.id', 'courseId', 'teamId', 'endsAt', 'extendedTo', 'leftAt'])
    .where('personId', '=', personId)
    .execute();
  const shared = memberships
    .filter((membership) => isCurrent(membership, membership, new Date()))
    .flatMap(({ id, courseId, teamId }) => [
      directoryId('course', courseId),
      directoryId('member', id),
      ...(teamId === null ? [] : [directoryId('team', teamId)]),
    ]);
  return [...personalIds(personId), ...shared];
}

/** A hold may be part of an inquiry, so only admins learn of it. */
const shownTo = ({ role }: Caller, views: DirectoryView[]): DirectoryView[] =>
  role === 'admin' ? views : views.map((view) => ({ ...view, hold: null }));

async function exceptable(db: Db, { login, area }: { login: string; area: string }): Promise<DirectoryView> {
  if (area !== 'home' && area !== 'scratch') throw notFound('A quota exception is for the area home or scratch.');
  return viewDirectory(db, directoryId(area, await personIdOf(db, login)));
}

function assertAdopted(directory: DirectoryView): void {
  if (!awaitsAdoption(directory)) return;
  const { id, path } = directory;
  const detail = `Bursar did not make ${path}, and sets no quota on it until PUT /v1/storage/directories/${id}/custody adopts it.`;
  throw new Problem(409, 'not_adopted', detail);
}

export const usageHandlers = (
  { db }: Context,
  meter: Meter,
  settle: () => Promise<void>,
): Handlers<typeof usageOperations> => ({
  async 'GET /v1/users/{login}/storage'({ params, query, caller }) {
    const ids = await directoriesOf(db, await personIdOf(db, params.login));
    await meter.freshen(ids);
    const { items, next } = await listDirectories(db, [isAnyOf('directory.id', ids)], query);
    const own = (view: DirectoryView): number => Number(view.course === null);
    return { items: shownTo(caller, items).toSorted((a, b) => own(b) - own(a)), next };
  },

  async 'GET /v1/courses/{tag}/storage'({ params, query, caller }) {
    const { id, settings } = await courseOf(db, params.tag);
    const ofCourse = db
      .selectFrom('directory')
      .leftJoin('usage', 'usage.directoryId', 'directory.id')
      .where('courseId', '=', id);
    const stalest = await ofCourse.select('id').orderBy('measuredAt').limit(FRESHENED).execute();
    await meter.freshen(idsOf(stalest));
    const [{ items, next }, allotments, { usedBytes }] = await Promise.all([
      listDirectories(db, [sql`directory.course_id = ${id}`], query),
      loadAllotments(db, [id]),
      ofCourse.select(sql<number>`coalesce(sum(used_bytes), 0)`.as('usedBytes')).executeTakeFirstOrThrow(),
    ]);
    const { each, total } = settings.workspace ?? {};
    const allotment = allotments.get(id);
    return {
      items: shownTo(caller, items),
      next,
      usedBytes,
      workspaceTotalBytes: ifGiven(total, toBytes) ?? null,
      workspaceHandedOutBytes: (each ? allotment?.handedOutBytes : allotment?.usedBytes) ?? 0,
    };
  },

  async 'PUT /v1/users/{login}/storage/{area}/exception'({ params, body, origin }) {
    const directory = await exceptable(db, params);
    assertAdopted(directory);
    const id = Number(directory.id);
    const endsAt = readEnding(body.until, (await loadSite(db)).timezone);
    if (hasPassed(endsAt, new Date())) throw invalid([{ path: 'until', message: 'is in the past' }]);
    await db.transaction().execute(async (trx) => {
      await upsertRows(trx, 'quotaException', [{ directoryId: id, quotaBytes: toBytes(body.quota), endsAt }], {
        key: ['directoryId'],
      });
      await mark(trx, [id]);
      await audit(trx, origin, {
        action: 'quota.grant',
        subject: params.login,
        details: { area: params.area, ...body },
      });
    });
    await settle();
    return viewDirectory(db, id);
  },

  async 'DELETE /v1/users/{login}/storage/{area}/exception'({ params, origin }) {
    const id = Number((await exceptable(db, params)).id);
    await db.transaction().execute(async (trx) => {
      const { numDeletedRows } = await trx
        .deleteFrom('quotaException')
        .where('directoryId', '=', id)
        .executeTakeFirst();
      if (numDeletedRows === 0n) throw notFound(`${params.login} has no exception for ${params.area}.`);
      await mark(trx, [id]);
      await audit(trx, origin, { action: 'quota.revoke', subject: params.login, details: { area: params.area } });
    });
    await settle();
    return null;
  },
});
