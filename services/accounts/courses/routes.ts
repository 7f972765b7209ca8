import Type from 'typebox';
import { accountNames } from '#policy/accounts.ts';
import { type Course, hasPassed } from '#policy/state.ts';
import type { BackendParts } from '#shared/backend.ts';
import type { Handlers } from '#shared/http/implement.ts';
import { paginate } from '#shared/http/pages.ts';
import { courseSubject, DELIVERY_WAIT_MS } from '../changes.ts';
import type { Tables } from '../tables.ts';
import { createCourse } from './create.ts';
import type { CourseView, courseOperations } from './first.ts';
import { loadCourse } from './store.ts';

function viewOf(course: Course, now: Date): CourseView {
  const liveState = course.suspended ? 'suspended' : 'active';
  return {
    tag: course.tag,
    name: course.settings.name,
    state: hasPassed(course.endsAt, now) ? 'ended' : liveState,
    endsAt: course.endsAt?.toISOString() ?? null,
    accounts: accountNames(course),
  };
}

export const courseHandlers = ({ db, serially, relay }: BackendParts<Tables>): Handlers<typeof courseOperations> => ({
  async 'POST /v1/courses'({ body, origin, reply }) {
    const { course, isNew } = await serially((trx) => createCourse(trx, body, origin, new Date()));
    const isInEffect = await relay.delivered(courseSubject(course.id), DELIVERY_WAIT_MS);
    if (!isInEffect) reply.code(202);
    else if (isNew) reply.code(201);
    return viewOf(course, new Date());
  },

  'GET /v1/courses/{tag}': async ({ params }) => viewOf(await loadCourse(db, params.tag), new Date()),

  async 'GET /v1/courses/{tag}/members'({ params, query }) {
    const course = await loadCourse(db, params.tag);
    return paginate(
      query,
      Type.String(),
      ({ after = '', fetch }) =>
        db
          .selectFrom('member')
          .innerJoin('person', 'person.id', 'member.personId')
          .leftJoin('team', 'team.id', 'member.teamId')
          .select(['person.login', 'member.role', 'team.name as team'])
          .where('member.courseId', '=', course.id)
          .where('member.leftAt', 'is', null)
          .where('person.login', '>', after)
          .orderBy('person.login')
          .limit(fetch)
          .execute(),
      ({ login }) => login,
    );
  },
});
