import type { Account } from '#policy/accounts.ts';
import { formatLocal } from '#policy/local-time.ts';
import { formatDuration } from '#policy/quantities.ts';
import type { Resources } from '#policy/resources.ts';
import { accessEnd, isCurrent } from '#policy/state.ts';
import { rateOf, remainingSeconds } from '../ledger/balance.ts';
import type { Budget } from '../tables.ts';
import { isRefusal, type Refusal, refuse } from './refusal.ts';
import { type AskedResources, resolveResources } from './resources.ts';
import type { Seat, Standing, UnfinishedJob } from './standing.ts';

export interface JobRequest {
  login: string;
  account: string;
  timeLimitSeconds?: number;
  resources: AskedResources;
}

/** Where a job would be charged. */
export interface Purse {
  seat: Seat;
  account: Account;
  budget: Budget;
}

export interface Admission extends Purse {
  standing: Standing;
  resources: Resources;
  timeLimitSeconds: number;
  holdSeconds: number;
}

export function* pursesOf({ seats }: Standing): Generator<Purse> {
  for (const seat of seats) {
    for (const account of seat.course.accounts) {
      const budget = seat.budgets.find(({ pot }) => pot === account.pot);
      if (budget && seat.member.leftAt === null) yield { seat, account, budget };
    }
  }
}

function checkAccess(
  { seat: { course, member } }: Purse,
  { person, timezone }: Standing,
  now: Date,
): Refusal | undefined {
  const end = accessEnd(course, member);
  if (end && !isCurrent(course, member, now)) {
    const detail = `Your access to ${course.tag} ended on ${formatLocal(end, timezone)}. Ask a TA if you need more time.`;
    return refuse('access_ended', detail, { endedAt: end });
  }
  if (person.suspended || course.suspended) {
    return refuse(
      'suspended',
      `${person.suspended ? 'Your access' : course.tag} is suspended. Ask the cluster's admins.`,
    );
  }
  if (person.uid === null)
    return refuse('identity_pending', `The cluster does not know the login ${person.login} yet.`);
  if (course.settings.teams && member.role === 'student' && member.teamId === null) {
    return refuse('no_team', `${course.tag} works in teams and you are in none yet. Ask a TA to place you.`);
  }
  return undefined;
}

function checkSlots({ seat, account }: Purse, { person, jobs }: Standing): Refusal | undefined {
  const { running = Infinity, submitted = Infinity } = account.perUser;
  const own = jobs.filter(({ pool }) => pool === account.pool.name);
  if (account.priority === 'interactive') {
    const holdsSlot = ({ state, priority }: UnfinishedJob): boolean =>
      state === 'running' || priority === 'interactive';
    const teammates = seat.teamJobs.find((job) => job.personId !== person.id && holdsSlot(job));
    if (teammates) {
      const detail = `${teammates.login} is using your team's turn with job ${teammates.id}. Wait for it to end.`;
      return refuse('team_busy', detail, { jobId: teammates.id, owner: teammates.login });
    }
    if (own.filter(holdsSlot).length >= running) {
      return refuse('running_limit', `You may run ${running} at a time here. Stop a job first.`, { limit: running });
    }
  }
  if (own.length < submitted) return undefined;
  return refuse('submit_limit', `You may have ${submitted} jobs running or waiting here. Cancel one first.`, {
    limit: submitted,
  });
}

/** The time limit that the budget pays for: a notebook is shortened to what is left, and a batch job is not. */
function affordableLimit(
  { seat, account, budget }: Purse,
  wantedSeconds: number,
  rate: number,
): { seconds: number } | Refusal {
  const remaining = remainingSeconds(budget, seat.course.settings);
  const longestSeconds = Math.floor(remaining / rate);
  const facts = { remainingSeconds: remaining, heldSeconds: budget.heldSeconds };
  if (longestSeconds === 0) {
    const holder = seat.teamName ? `Your team ${seat.teamName} has` : 'You have';
    return refuse('budget_exhausted', `${holder} no hours left in ${account.name}. Ask a TA for a top-up.`, facts);
  }
  if (wantedSeconds <= longestSeconds || account.priority === 'interactive')
    return { seconds: Math.min(wantedSeconds, longestSeconds) };
  const detail = `The hours left in ${account.name} pay for ${formatDuration(longestSeconds)}. Ask for that time limit or less.`;
  return refuse('budget_insufficient', detail, { ...facts, longestTimeLimitSeconds: longestSeconds });
}

/** May this job be accepted? The one decision behind the budget check, the dry run and the submit. */
export function admit(request: JobRequest, standing: Standing | undefined, now: Date): Admission | Refusal {
  const purse = standing && [...pursesOf(standing)].find(({ account }) => account.spellings.includes(request.account));
  if (!standing || !purse) {
    return refuse(
      'not_a_member',
      `${request.login} has no account ${request.account}. Check its name, or ask a TA to add you.`,
    );
  }
  const { account } = purse;
  const denied = checkAccess(purse, standing, now);
  if (denied) return denied;

  const resources = resolveResources(request.resources, account);
  if (isRefusal(resources)) return resources;
  const longest = account.maxRuntimeSeconds;
  const wantedSeconds = request.timeLimitSeconds ?? Math.min(account.defaults.timeLimitSeconds ?? longest, longest);
  if (wantedSeconds > longest) {
    const facts = { resource: 'timeLimitSeconds', requested: wantedSeconds, limit: longest };
    return refuse('exceeds_limit', `A job in ${account.name} may run for ${formatDuration(longest)} at most.`, facts);
  }

  const limit = checkSlots(purse, standing) ?? affordableLimit(purse, wantedSeconds, rateOf(resources));
  if (isRefusal(limit)) return limit;
  return {
    ...purse,
    standing,
    resources,
    timeLimitSeconds: limit.seconds,
    holdSeconds: limit.seconds * rateOf(resources),
  };
}
