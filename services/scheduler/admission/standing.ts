import type { QuotaStanding } from '#api/events.ts';
import type { Member, Person } from '#policy/state.ts';
import type { CoursePolicy } from '../policy.ts';
import type { Budget, Job } from '../tables.ts';

/** One membership, with the budgets it draws on. Teammates' seats share the same budget objects. */
export interface Seat {
  course: CoursePolicy;
  member: Pick<Member, 'id' | 'role' | 'teamId' | 'extendedTo' | 'leftAt'>;
  teamName: string | null;
  budgets: Budget[];
  /** The team's unfinished jobs. Teammates' seats share the same list. */
  teamJobs: UnfinishedJob[];
}

export type UnfinishedJob = Pick<
  Job,
  'id' | 'personId' | 'teamId' | 'budgetId' | 'pool' | 'priority' | 'state' | 'timeLimitSeconds' | 'heldSeconds' | 'run'
> & { login: string };

/** All that admission needs to know about one person. */
export interface Standing {
  person: Pick<Person, 'id' | 'login' | 'uid' | 'suspended'>;
  timezone: string;
  overQuota: QuotaStanding['over'];
  /** The newest course first, so that a reused tag means the live one. */
  seats: Seat[];
  jobs: UnfinishedJob[];
}
