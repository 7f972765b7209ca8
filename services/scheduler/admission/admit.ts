import type { Resources } from '#policy/resources.ts';
import { isCurrent } from '#policy/state.ts';
import { rateOf } from '../ledger/balance.ts';
import { checkAccess, checkQuota } from './access.ts';
import { affordableLimit } from './hours.ts';
import { type Asked, checkPossible, checkStated, type Sized } from './limits.ts';
import { isRefusal, listed, type Refusal, refuse } from './refusal.ts';
import { fillResources } from './resources.ts';
import { claimSlot } from './slots.ts';
import { maxRuntimeOf, type Purse, purseNamed, pursesOf, type Standing } from './standing.ts';

export interface Order extends Asked {
  /** The size of an array. Left out for a plain job. */
  tasks?: number;
  displace?: boolean;
}

export interface JobRequest extends Order {
  login: string;
  account: string;
  /** Set for a spawner, which may start nothing else. */
  interactiveOnly?: boolean;
}

export interface Admission extends Purse {
  standing: Standing;
  resources: Resources;
  timeLimitSeconds: number;
  /** For each task. */
  holdSeconds: number;
  /** The batch jobs to requeue for this one. */
  displaced: string[];
}

/** Whether there is a slot and there are hours for a job that could run in principle. */
export function admitSized(
  { resources, timeLimitSeconds }: Omit<Sized, 'isArray'>,
  { tasks = 1, displace = false }: Pick<Order, 'tasks' | 'displace'>,
  purse: Purse,
  standing: Standing,
): Admission | Refusal {
  const slot = checkQuota(purse, standing) ?? claimSlot({ resources, tasks, displace }, purse, standing);
  if (isRefusal(slot)) return slot;
  const rate = rateOf(resources);
  const limit = affordableLimit(purse, { wantedSeconds: timeLimitSeconds, rate, tasks });
  if (isRefusal(limit)) return limit;
  const { seat, account, budget } = purse;
  const [{ seconds }, { displaced }] = [limit, slot];
  return {
    seat,
    account,
    budget,
    standing,
    resources,
    timeLimitSeconds: seconds,
    holdSeconds: seconds * rate,
    displaced,
  };
}

const SLOT_CODES: Refusal['code'][] = ['team_busy', 'running_limit', 'submit_limit'];

/** `admit`, once the account is known. What will never change is judged before what might. */
export function admitTo(purse: Purse, order: Order, standing: Standing, now: Date): Admission | Refusal {
  const { account } = purse;
  const denied = checkAccess(purse.seat, standing, now) ?? checkStated(order, account);
  if (denied) return denied;

  const maxRuntimeSeconds = maxRuntimeOf(purse);
  const sized: Sized = {
    resources: fillResources(order.resources, account),
    timeLimitSeconds:
      order.timeLimitSeconds ?? Math.min(account.defaults.timeLimitSeconds ?? Infinity, maxRuntimeSeconds),
    isArray: order.tasks !== undefined,
  };
  const decision =
    checkPossible(sized, account, { maxRuntimeSeconds, engine: standing.engine }) ??
    admitSized(sized, order, purse, standing);
  if (!isRefusal(decision) || !SLOT_CODES.includes(decision.code) || account.priority === 'batch') return decision;

  const canDisplace = !isRefusal(admitSized(sized, { displace: true }, purse, standing));
  const offer = canDisplace ? ' Or start with displace, which puts batch jobs back in the queue to make room.' : '';
  return refuse(decision.code, decision.detail + offer, { ...decision.facts, canDisplace });
}

function notAMember({ login, account }: JobRequest, standing: Standing | undefined, now: Date): Refusal {
  const usable = (standing ? pursesOf(standing) : []).filter(({ seat }) => isCurrent(seat.course, seat.member, now));
  const accounts = usable.map((purse) => purse.account.name);
  const advice = accounts.length > 0 ? `Use one of ${listed(accounts)}, or ask` : 'Ask';
  return refuse('not_a_member', `${login} has no account ${account}. ${advice} a TA to add you.`, { accounts });
}

/** May this job be accepted? The one decision behind the budget check, the dry run and the submit. */
export function admit(request: JobRequest, standing: Standing | undefined, now: Date): Admission | Refusal {
  const purse = standing && purseNamed(request.account, standing);
  if (!standing || !purse) return notAMember(request, standing, now);
  if (request.interactiveOnly && purse.account.priority !== 'interactive') {
    return refuse('forbidden', `A spawner starts interactive jobs only, and ${purse.account.name} is for batch jobs.`);
  }
  return admitTo(purse, request, standing, now);
}
