import type { QuotaStanding } from '#api/events.ts';
import type { Account } from '#policy/accounts.ts';
import type { Site } from '#policy/site.ts';
import type { Member, Person } from '#policy/state.ts';
import type { CoursePolicy } from '../policy.ts';
import type { Budget, Job } from '../tables.ts';

/** A job that may be in an interactive one's way: it runs, or is itself interactive. */
export type SlotJob = Pick<
  Job,
  | 'id'
  | 'personId'
  | 'teamId'
  | 'pool'
  | 'priority'
  | 'state'
  | 'resources'
  | 'timeLimitSeconds'
  | 'heldSeconds'
  | 'stopRequest'
  | 'run'
> & { login: string };

/** One membership, with the budgets it draws on. Teammates' seats share the same budget objects. */
export interface Seat {
  course: CoursePolicy;
  member: Pick<Member, 'id' | 'role' | 'teamId' | 'extendedTo' | 'leftAt'>;
  teamName: string | null;
  budgets: Budget[];
  /** Teammates' seats share the same list. */
  teamJobs: SlotJob[];
  /** What reservations have put in the place of `maxRuntime` just now. */
  runtimeExceptions: readonly { jobType: string; maxRuntimeSeconds: number }[];
}

/** All that admission needs to know about one person. Its size does not grow with their waiting jobs. */
export interface Standing {
  person: Pick<Person, 'id' | 'login' | 'uid' | 'suspended'>;
  timezone: string;
  engine: Site['engine'];
  overQuota: QuotaStanding['over'];
  /** The newest course first, so that a reused tag means the live one. */
  seats: Seat[];
  /** How many jobs they have running or waiting, by pool. */
  submitted: Map<string, number>;
  jobs: SlotJob[];
}

/** Where a job would be charged. */
export interface Purse {
  seat: Seat;
  account: Account;
  budget: Budget;
}

export function purseIn(seat: Seat, account: Account | undefined): Purse | undefined {
  const budget = seat.budgets.find(({ pot }) => pot === account?.pot);
  return account && budget && { seat, account, budget };
}

/** The accounts that a person can name. */
export function pursesOf({ seats }: Standing): Purse[] {
  const joined = seats.filter(({ member }) => member.leftAt === null);
  return joined
    .filter((seat) => joined.find(({ course }) => course.tag === seat.course.tag) === seat)
    .flatMap((seat) => seat.course.accounts.flatMap((account) => purseIn(seat, account) ?? []));
}

export const purseNamed = (name: string, standing: Standing): Purse | undefined =>
  pursesOf(standing).find(({ account }) => account.spellings.includes(name));

/** Where an accepted job would be charged today. Undefined if its course no longer has its job type. */
export function purseOf(job: Pick<Job, 'memberId' | 'jobType'>, standing: Standing | undefined): Purse | undefined {
  const seat = standing?.seats.find(({ member }) => member.id === job.memberId);
  const account = seat?.course.accounts.find(({ jobType }) => jobType === job.jobType);
  return seat && purseIn(seat, account);
}

/** The `maxRuntime` of a reservation that is under way for this account, or null. */
export function exceptedRuntime({ seat, account }: Purse): number | null {
  const exceptions = seat.runtimeExceptions.filter(({ jobType }) => jobType === account.jobType);
  return exceptions.length > 0 ? Math.max(...exceptions.map(({ maxRuntimeSeconds }) => maxRuntimeSeconds)) : null;
}

export const maxRuntimeOf = (purse: Purse): number => exceptedRuntime(purse) ?? purse.account.maxRuntimeSeconds;
