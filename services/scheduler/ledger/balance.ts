import type { Balance } from '#api/scheduler/usage.ts';
import { baseSeconds } from '#policy/accounts.ts';
import type { CourseSettings } from '#policy/course.ts';
import type { Resources } from '#policy/resources.ts';
import type { Budget } from '../tables.ts';

/** Budget seconds spent per second of running. */
export const rateOf = ({ gpus, nodes = 1 }: Pick<Resources, 'gpus'> & Partial<Resources>): number =>
  Math.max(1, gpus * nodes);

/** Infinity is unlimited. */
export const grantedSeconds = (budget: Budget, settings: CourseSettings): number =>
  baseSeconds(settings, budget.pot, budget.holderKind === 'ta') + budget.addedSeconds;

/** Never below zero, even after a budget was lowered under what had been spent. */
export const remainingSeconds = (budget: Budget, settings: CourseSettings): number =>
  Math.max(0, grantedSeconds(budget, settings) - budget.usedSeconds - budget.heldSeconds);

/** JSON has no Infinity, so the API says null for unlimited. */
const finiteOrNull = (seconds: number): number | null => (Number.isFinite(seconds) ? seconds : null);

export const balanceOf = (budget: Budget, settings: CourseSettings): Omit<Balance, 'accounts'> => ({
  grantedSeconds: finiteOrNull(grantedSeconds(budget, settings)),
  usedSeconds: budget.usedSeconds,
  heldSeconds: budget.heldSeconds,
  remainingSeconds: finiteOrNull(remainingSeconds(budget, settings)),
});
