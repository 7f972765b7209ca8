import type { BudgetView } from '#api/scheduler/budgets.ts';
import { type Account, SHARED_POT } from '#policy/accounts.ts';
import { MIN_BYTES } from '#policy/resources.ts';
import { accessEnd } from '#policy/state.ts';
import { balanceOf } from '../ledger/balance.ts';
import { admitTo, type Order } from './admit.ts';
import { isRefusal, type Refusal } from './refusal.ts';
import { type AskedResources, gpuModelsOf } from './resources.ts';
import { maxRuntimeOf, type Purse, type Standing } from './standing.ts';

const LEAST: Record<Account['mustState'][number], AskedResources> = {
  cpus: { cpus: 1 },
  memory: { memoryBytes: MIN_BYTES },
  gpus: { gpus: 0 },
  tmp: { tmpBytes: MIN_BYTES },
  timeLimit: {},
};

/** A job of one second that takes the account's defaults, and asks for the least of whatever it must state. */
const modestJob = ({ mustState }: Account): Order => ({
  timeLimitSeconds: 1,
  resources: Object.assign({}, ...mustState.map((key) => LEAST[key])),
});

/** The budget check: why a job would be refused in this account now, however short it was. */
export function refusalOf(purse: Purse, standing: Standing, now: Date): Refusal | undefined {
  const decision = admitTo(purse, modestJob(purse.account), standing, now);
  return isRefusal(decision) ? decision : undefined;
}

export function budgetView(purse: Purse, refusal: Refusal | undefined): BudgetView {
  const { account, budget } = purse;
  const { course, member, teamName } = purse.seat;
  const { grantedSeconds, usedSeconds, heldSeconds, remainingSeconds } = balanceOf(budget, course.settings);
  return {
    account: account.name,
    course: course.tag,
    courseName: course.settings.name,
    jobType: account.jobType,
    pool: account.pool.name,
    priority: account.priority,
    team: teamName,
    ownBudget: account.pot !== SHARED_POT,
    grantedSeconds,
    usedSeconds,
    heldSeconds,
    remainingSeconds,
    maxRuntimeSeconds: maxRuntimeOf(purse),
    mustState: account.mustState,
    gpuModels: gpuModelsOf(account),
    accessEndsAt: accessEnd(course, member)?.toISOString() ?? null,
    canStart: !refusal,
    refusal: refusal && { ...refusal.facts, code: refusal.code, detail: refusal.detail },
  };
}
