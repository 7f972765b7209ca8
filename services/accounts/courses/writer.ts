import { randomUUID } from 'node:crypto';
import type { SiteState } from '#policy/state.ts';
import { type Caller, type Origin, SYSTEM } from '#shared/http/caller.ts';
import type { Writer } from './change.ts';

/** The gateway lets a user write to a course only as its TA. */
export const writerOf = (
  { caller, origin }: { caller: Caller; origin: Origin },
  site: SiteState,
  now: Date,
): Writer => ({
  site,
  origin,
  isTa: caller.role === 'user',
  now,
});

/** Bursar's own loops, as the audit log names them. */
export const ownOrigin = (reason: string): Origin => ({ requestId: randomUUID(), actor: SYSTEM.name, reason });
