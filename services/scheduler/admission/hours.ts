import { formatDuration } from '#policy/quantities.ts';
import { sum } from '#shared/collections.ts';
import { remainingSeconds } from '../ledger/balance.ts';
import { listed, type Refusal, refuse } from './refusal.ts';
import type { Purse } from './standing.ts';

export interface HoldingJob {
  jobId: string;
  owner: string;
  heldSeconds: number;
}

/** The time limit that the budget pays for: an interactive job is shortened to what is left, and a batch job is not. */
export function affordableLimit(
  { seat, account, budget }: Purse,
  { wantedSeconds, rate, tasks }: { wantedSeconds: number; rate: number; tasks: number },
): { seconds: number } | Refusal {
  const remaining = remainingSeconds(budget, seat.course.settings);
  const longestSeconds = Math.floor(remaining / (rate * tasks));
  if (wantedSeconds <= longestSeconds) return { seconds: wantedSeconds };
  if (longestSeconds > 0 && account.priority === 'interactive') return { seconds: longestSeconds };

  const holder = seat.teamName ? `Your team ${seat.teamName} has` : 'You have';
  const facts = { remainingSeconds: remaining, usedSeconds: budget.usedSeconds, heldSeconds: budget.heldSeconds };
  const heldIn = budget.heldSeconds > 0 ? { heldIn: budget.id } : {};
  if (remaining === 0) {
    const detail = `${holder} no hours left in ${account.name}. Ask a TA for a top-up.`;
    return { ...refuse('budget_exhausted', detail, facts), ...heldIn };
  }
  const neededSeconds = wantedSeconds * rate * tasks;
  const advice =
    longestSeconds > 0
      ? `Ask for a time limit of ${formatDuration(longestSeconds)} or less, or ask a TA for a top-up.`
      : 'Ask a TA for a top-up.';
  const detail = `${holder} ${formatDuration(remaining)} left in ${account.name}, and this job would hold ${formatDuration(neededSeconds)}. ${advice}`;
  const refusal = refuse('budget_insufficient', detail, {
    ...facts,
    neededSeconds,
    longestTimeLimitSeconds: longestSeconds,
  });
  return { ...refusal, ...heldIn };
}

/** Adds some of the jobs that hold the rest of the budget, which may be thousands. */
export function withHolders(refusal: Refusal, holders: HoldingJob[]): Refusal {
  if (holders.length === 0) return refusal;
  const named = holders.map(
    ({ jobId, owner, heldSeconds }) => `job ${jobId} (${owner}, ${formatDuration(heldSeconds)})`,
  );
  const rest = Number(refusal.facts.heldSeconds) - sum(holders, ({ heldSeconds }) => heldSeconds);
  const all = listed(rest > 0 ? [...named, `others (${formatDuration(rest)})`] : named);
  const detail = `${refusal.detail} Hours are held by ${all}; what a job does not use comes back when it ends or is cancelled.`;
  return refuse(refusal.code, detail, { ...refusal.facts, heldBy: holders });
}
