import type { BackendParts } from '#shared/backend.ts';
import type { PolicyCache } from './policy.ts';
import type { Tables } from './tables.ts';

/** Every write to jobs, runs or budgets goes through `serially`. */
export interface Context extends BackendParts<Tables> {
  policies: PolicyCache;
}
