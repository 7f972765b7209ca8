import type { VNode } from 'preact';
import type { BudgetView } from '#api/scheduler/budgets.ts';
import { BalanceMeter, isNearlyOut } from '../balance.tsx';
import { hours } from '../format.ts';
import { Badge, Notice } from '../ui/basics.tsx';
import { Legend } from '../ui/meter.tsx';

type Accounts = [BudgetView, ...BudgetView[]];

const groupedBy = (budgets: BudgetView[], keyOf: (budget: BudgetView) => string): Accounts[] =>
  [...Map.groupBy(budgets, keyOf).values()] as Accounts[];

export const byCourse = (budgets: BudgetView[]): Accounts[] => groupedBy(budgets, ({ course }) => course);

const typesOf = (accounts: BudgetView[]): string =>
  new Intl.ListFormat('en').format(accounts.map(({ jobType }) => jobType));

const longestRun = ({ account, maxRuntimeSeconds, remainingSeconds }: BudgetView): string =>
  `${account} (up to ${hours(Math.min(maxRuntimeSeconds, remainingSeconds ?? Infinity))})`;

function Budget({ accounts }: { accounts: Accounts }): VNode {
  const [budget] = accounts;
  const { grantedSeconds, usedSeconds, heldSeconds, remainingSeconds } = budget;
  return (
    <div class="stack tight">
      <div class="heading">
        <p>
          <span class="figure">{hours(remainingSeconds)}</span>{' '}
          <span class="muted">
            {grantedSeconds !== null && `left of ${hours(grantedSeconds)} `}for {typesOf(accounts)}
          </span>
        </p>
        {isNearlyOut(budget) && remainingSeconds !== 0 && <Badge tone="warn">Nearly out</Badge>}
      </div>
      <BalanceMeter of={budget} />
      <Legend labels={[`Used ${hours(usedSeconds)}`, `Held by unfinished jobs ${hours(heldSeconds)}`]} />
    </div>
  );
}

/** One course's budgets for one person, and what keeps them from starting. They and their TA see the same. */
export function CourseBudgets({ accounts }: { accounts: BudgetView[] }): VNode {
  const able = accounts.filter(({ canStart }) => canStart);
  const refused = accounts.filter(({ canStart }) => !canStart);
  return (
    <>
      {groupedBy(accounts, ({ ownBudget, account }) => (ownBudget ? account : '')).map((sharing) => (
        <Budget key={sharing[0].account} accounts={sharing} />
      ))}
      {groupedBy(refused, ({ refusal }) => refusal?.detail ?? '').map((alike) => (
        <Notice key={alike[0].account} tone="warn">
          <strong>Cannot start {typesOf(alike)}.</strong> {alike[0].refusal?.detail}
        </Notice>
      ))}
      {able.length > 0 && <small>Can start now: {able.map(longestRun).join(', ')}</small>}
    </>
  );
}
