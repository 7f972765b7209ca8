import { join } from 'node:path';
import type { SiteDocument } from '#policy/site.ts';

// Slurm has one namespace for accounts and one for QOS. A tag has no dot, so no name here can be a course's.

/** Every account under this one is Bursar's, and no other is. */
export const ROOT_ACCOUNT = 'bursar.courses.all';

/** Anyone may submit to this QOS and nothing in it starts. Only root can move a job on from there. */
export const GATE_QOS = 'bursar-gate';

/** Begins the names of Bursar's reservations, and the reason of each node that it drained. */
export const RESERVATION_PREFIX = 'bursar.';
export const DRAIN_PREFIX = 'bursar: ';

export const poolQos = (pool: string): string => `bursar-pool.${pool}`;

/** Courses share a job type's QOS, unless they override its limits. */
export const jobTypeQos = (jobType: string, tag?: string): string => `bursar.${jobType}${tag ? `.${tag}` : ''}`;

export const jobTypeOfQos = (qos: string): string | undefined => /^bursar\.([^.]+)/.exec(qos)?.[1];

export const isOwnQos = (name: string): boolean => name === GATE_QOS || /^bursar(-pool)?\./.test(name);

/** The id keeps a reused tag's or team name's hours apart, and leads from any job back to its budget. */
export const budgetAccount = (tag: string, holder: string, budgetId: number): string => `${tag}.${holder}.${budgetId}`;

export function budgetOfAccount(account: string): { tag: string; budgetId: number } | undefined {
  const [, tag, id] = /^([^.]+)\..+\.(\d{1,9})$/.exec(account) ?? [];
  return tag === undefined ? undefined : { tag, budgetId: Number(id) };
}

export const hookTableDir = (site: SiteDocument, stateDir: string): string =>
  site.slurm?.hookTable ?? join(stateDir, 'slurm-hook');
