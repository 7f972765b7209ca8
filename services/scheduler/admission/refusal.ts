import { Problem } from '#shared/problem.ts';

const STATUS = {
  not_a_member: 403,
  access_ended: 403,
  suspended: 403,
  forbidden: 403,
  identity_pending: 409,
  no_team: 409,
  budget_exhausted: 409,
  budget_insufficient: 409,
  team_busy: 409,
  running_limit: 409,
  submit_limit: 409,
  over_quota: 409,
  exceeds_limit: 422,
  resources_required: 422,
  never_fits: 422,
  array_not_allowed: 422,
  pool_unavailable: 503,
} as const;

/** Why a job is not accepted: a stable code, what the student can do about it, and the numbers behind it. */
export interface Refusal {
  code: keyof typeof STATUS;
  detail: string;
  facts: Record<string, unknown>;
  /** The budget whose holds are in the way. `nameHolders` then says which jobs have them. */
  heldIn?: number;
}

export const REFUSAL_CODES = Object.keys(STATUS) as Refusal['code'][];

export const refuse = (code: Refusal['code'], detail: string, facts: Refusal['facts'] = {}): Refusal => ({
  code,
  detail,
  facts,
});

export const isRefusal = <T extends object>(decision: T | Refusal): decision is Refusal => 'code' in decision;

export const refusalProblem = ({ code, detail, facts }: Refusal): Problem =>
  new Problem(STATUS[code], code, detail, facts);

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

const lists = new Intl.ListFormat('en-GB');
export const listed = (items: string[]): string => lists.format(items);
