import type { BudgetView, budgetOperations } from '#api/scheduler/budgets.ts';
import { accessEnd } from '#policy/state.ts';
import { batched } from '#shared/batched.ts';
import type { Handlers } from '#shared/http/implement.ts';
import type { Context } from '../context.ts';
import { finiteOrNull, grantedSeconds, remainingSeconds } from '../ledger/balance.ts';
import { admit, type Purse, pursesOf } from './admit.ts';
import { loadStandings } from './load.ts';
import { isRefusal } from './refusal.ts';
import type { Standing } from './standing.ts';

function viewOf(
  { seat: { course, member, teamName }, account, budget }: Purse,
  standing: Standing,
  now: Date,
): BudgetView {
  const shortestJob = { login: standing.person.login, account: account.name, timeLimitSeconds: 1, resources: {} };
  const decision = admit(shortestJob, standing, now);
  return {
    account: account.name,
    course: course.tag,
    courseName: course.settings.name,
    jobType: account.jobType,
    pool: account.pool.name,
    priority: account.priority,
    team: teamName,
    grantedSeconds: finiteOrNull(grantedSeconds(budget, course.settings)),
    usedSeconds: budget.usedSeconds,
    heldSeconds: budget.heldSeconds,
    remainingSeconds: finiteOrNull(remainingSeconds(budget, course.settings)),
    maxRuntimeSeconds: account.maxRuntimeSeconds,
    accessEndsAt: accessEnd(course, member)?.toISOString() ?? null,
    canStart: !isRefusal(decision),
    ...(isRefusal(decision) && { refusal: { ...decision.facts, code: decision.code, detail: decision.detail } }),
  };
}

export function budgetHandlers({ db, policies }: Context): Handlers<typeof budgetOperations> {
  const standingOf = batched(async (logins: string[]) => {
    const standings = await loadStandings(db, policies, logins);
    return logins.map((login) => standings.get(login));
  });
  return {
    async 'GET /v1/users/{login}/budgets'({ params }) {
      const standing = await standingOf(params.login);
      const now = new Date();
      return {
        items: standing ? [...pursesOf(standing)].map((purse) => viewOf(purse, standing, now)) : [],
        next: null,
      };
    },
  };
}
