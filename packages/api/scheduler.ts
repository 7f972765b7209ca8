import { budgetOperations, type memberBudgetOperations } from './scheduler/budgets.ts';
import { capacityOperations } from './scheduler/capacity.ts';
import { engineOperations } from './scheduler/engine.ts';
import { internalOperations } from './scheduler/internal.ts';
import { type jobChangeOperations, jobOperations } from './scheduler/jobs.ts';
import type { ledgerOperations } from './scheduler/ledger.ts';
import type { usageOperations } from './scheduler/usage.ts';

export const schedulerOperations = {
  ...budgetOperations,
  ...jobOperations,
  ...capacityOperations,
  ...engineOperations,
  ...internalOperations,
};
export type SchedulerApi = typeof schedulerOperations &
  typeof memberBudgetOperations &
  typeof jobChangeOperations &
  typeof ledgerOperations &
  typeof usageOperations;
