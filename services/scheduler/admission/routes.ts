import Type from 'typebox';
import type { BudgetView, budgetOperations } from '#api/scheduler/budgets.ts';
import { batched } from '#shared/batched.ts';
import type { Handlers } from '#shared/http/implement.ts';
import { paginate } from '#shared/http/pages.ts';
import { notFound } from '#shared/problem.ts';
import type { Context } from '../context.ts';
import { courseByTag } from '../courses.ts';
import { budgetView, refusalOf } from './check.ts';
import { loadStandings, nameHolders } from './load.ts';
import { pursesOf } from './standing.ts';

interface Checked {
  courseId: number;
  view: BudgetView;
}

const Position = Type.Integer({ minimum: 0 });

/** A person has few accounts, and they are decided together, so a page is a slice of them. */
async function pageOf(
  checked: Checked[],
  query: { limit?: number; cursor?: string },
): Promise<{ items: BudgetView[]; next: string | null }> {
  const views = checked.map(({ view }) => view);
  return paginate(
    query,
    Position,
    async ({ after = -1, fetch }) => views.slice(after + 1, after + 1 + fetch),
    (view) => views.indexOf(view),
  );
}

export function budgetHandlers(context: Context): Handlers<typeof budgetOperations> {
  const { db, policies } = context;
  const check = batched(async (logins: string[]): Promise<Checked[][]> => {
    const now = new Date();
    const standings = await loadStandings(db, policies, logins, now);
    const decided = logins.map((login) => {
      const standing = standings.get(login);
      return standing ? pursesOf(standing).map((purse) => ({ purse, refusal: refusalOf(purse, standing, now) })) : [];
    });
    const explain = await nameHolders(
      db,
      decided.flat().flatMap(({ refusal }) => refusal ?? []),
    );
    return decided.map((accounts) =>
      accounts.map(({ purse, refusal }) => ({
        courseId: purse.seat.course.id,
        view: budgetView(purse, refusal && explain(refusal)),
      })),
    );
  });

  return {
    'GET /v1/users/{login}/budgets': async ({ params, query }) => pageOf(await check(params.login), query),

    async 'GET /v1/courses/{tag}/members/{login}/budgets'({ params: { tag, login }, query, caller }) {
      const course = await courseByTag(db, policies, tag, caller);
      const checked = (await check(login)).filter(({ courseId }) => courseId === course.id);
      if (checked.length === 0) throw notFound(`${login} is not a member of ${tag}, so cannot start there.`);
      return pageOf(checked, query);
    },
  };
}
