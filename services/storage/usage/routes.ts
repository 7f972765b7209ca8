import type { usageOperations } from '#api/storage/usage.ts';
import type { Handlers } from '#shared/http/implement.ts';
import type { Db } from '../tables.ts';

export const usageHandlers = (db: Db): Pick<Handlers<typeof usageOperations>, 'GET /v1/users/{login}/storage'> => ({
  async 'GET /v1/users/{login}/storage'({ params }) {
    const person = db.selectFrom('person').select('id').where('login', '=', params.login);
    const courses = db
      .selectFrom('member')
      .select('courseId')
      .where('personId', 'in', person)
      .where('leftAt', 'is', null);
    const items = await db
      .selectFrom('directory')
      .select(['area', 'path'])
      .where(({ or, and, eb }) =>
        or([
          and([eb('area', 'in', ['home', 'scratch']), eb('ownerId', 'in', person)]),
          and([eb('area', '=', 'course'), eb('ownerId', 'in', courses)]),
        ]),
      )
      .orderBy('path')
      .execute();
    const unmeasured = {
      user: null,
      course: null,
      team: null,
      state: 'live',
      custody: 'full',
      quotaBytes: null,
      usedBytes: null,
      measuredAt: null,
      enforced: false,
      exceptionUntil: null,
      endsAt: null,
      deleteAfter: null,
      hold: null,
      problem: null,
    } as const;
    return { items: items.map((item) => ({ id: item.path, ...item, ...unmeasured })), next: null };
  },
});
