import { sql } from 'kysely';
import type { internalOperations } from '#api/scheduler/internal.ts';
import type { Handlers } from '#shared/http/implement.ts';
import type { Context } from '../context.ts';

export const internalHandlers = ({ db }: Context): Handlers<typeof internalOperations> => ({
  async 'GET /internal/unfinished-work'() {
    const rows = await db
      .selectFrom('job')
      .select(['personId', sql<Date>`min(submitted_at)`.as('earliest')])
      .where('endedAt', 'is', null)
      .groupBy('personId')
      .execute();
    return { items: rows.map(({ personId, earliest }) => ({ personId, earliestSubmittedAt: earliest.toISOString() })) };
  },

  async 'GET /internal/courses/{id}/runners'({ params }) {
    const rows = await db
      .selectFrom('member')
      .select('personId')
      .where('courseId', '=', Number(params.id))
      .where(sql<boolean>`exists (select from job where member_id = member.id and run_count > 0)`)
      .execute();
    return { personIds: rows.map(({ personId }) => personId) };
  },
});
