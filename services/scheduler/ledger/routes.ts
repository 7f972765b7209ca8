import type { FastifyReply } from 'fastify';
import type { ledgerOperations } from '#api/scheduler/ledger.ts';
import { indexBy } from '#shared/collections.ts';
import type { Caller } from '#shared/http/caller.ts';
import type { Handlers } from '#shared/http/implement.ts';
import { invalid } from '#shared/problem.ts';
import type { Context } from '../context.ts';
import { courseByTag } from '../courses.ts';
import { claimOf, once } from '../receipts.ts';
import { holderOf } from './budgets.ts';
import { findHolder } from './holders.ts';
import { refund } from './refunds.ts';
import { ofCourse, ofHolders, type Statement, statementCsv, statementPage } from './statement.ts';
import { topUp } from './top-ups.ts';

type Period = Omit<Statement, 'of'>;

function offerAsFile(reply: FastifyReply, name: string): void {
  reply.header('content-disposition', `attachment; filename="${encodeURIComponent(name)}-statement.csv"`);
}

export function ledgerHandlers({ db, serially, policies }: Context): Handlers<typeof ledgerOperations> {
  async function courseStatement(
    tag: string,
    query: Period & { user?: string; team?: string },
    caller: Caller,
  ): Promise<Statement> {
    if (query.user && query.team) throw invalid([{ path: 'team', message: 'cannot be given together with user' }]);
    const course = await courseByTag(db, policies, tag, caller);
    if (!query.user && !query.team) return { ...query, of: ofCourse(course.id) };
    const { holder } = await findHolder(db, course, query);
    return { ...query, of: await ofHolders(db, [holder]) };
  }

  async function userStatement(login: string, query: Period & { course?: string }): Promise<Statement> {
    const memberships = await db
      .selectFrom('member')
      .innerJoin('person', 'person.id', 'member.personId')
      .innerJoin('course', 'course.id', 'member.courseId')
      .select(['member.id', 'role', 'teamId', 'tag'])
      .where('login', '=', login)
      .where('leftAt', 'is', null)
      .orderBy('course.id')
      .execute();
    const newest = [...indexBy(memberships, ({ tag }) => tag).values()];
    const wanted = newest.filter(({ tag }) => !query.course || tag === query.course.toLowerCase());
    return { ...query, of: await ofHolders(db, wanted.map(holderOf)) };
  }

  return {
    'POST /v1/courses/{tag}/top-ups'(call) {
      const { params, body, query, caller, origin, reply } = call;
      const isDryRun = query.dryRun ?? false;
      reply.code(isDryRun ? 200 : 201);
      return serially(async (trx) => {
        const course = await courseByTag(trx, policies, params.tag, caller);
        const claim = claimOf(call, 'top-up', String(course.id), body.user?.toLowerCase() ?? '');
        return once(trx, claim, () => topUp(trx, course, body, { caller, origin, isDryRun }));
      });
    },

    'POST /v1/refunds'(call) {
      const { body, query, caller, origin, reply } = call;
      const isDryRun = query.dryRun ?? false;
      reply.code(isDryRun ? 200 : 201);
      return serially((trx) =>
        once(trx, claimOf(call, 'refund'), () => refund(trx, policies, body, { caller, origin, isDryRun })),
      );
    },

    'GET /v1/courses/{tag}/statement': async ({ params, query, caller }) =>
      statementPage(db, await courseStatement(params.tag, query, caller), query),

    async 'GET /v1/courses/{tag}/statement.csv'({ params, query, caller, reply }) {
      const statement = await courseStatement(params.tag, query, caller);
      offerAsFile(reply, params.tag);
      return statementCsv(db, statement);
    },

    'GET /v1/users/{login}/statement': async ({ params, query }) =>
      statementPage(db, await userStatement(params.login, query), query),

    async 'GET /v1/users/{login}/statement.csv'({ params, query, reply }) {
      const statement = await userStatement(params.login, query);
      offerAsFile(reply, params.login);
      return statementCsv(db, statement);
    },
  };
}
