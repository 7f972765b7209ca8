import { budgetOperations } from './scheduler/budgets.ts';
import { capacityOperations } from './scheduler/capacity.ts';
import { engineOperations } from './scheduler/engine.ts';
import { internalOperations } from './scheduler/internal.ts';
import { jobOperations } from './scheduler/jobs.ts';
import { ledgerOperations } from './scheduler/ledger.ts';
import { usageOperations } from './scheduler/usage.ts';

export const schedulerOperations = {
  ...budgetOperations,
  ...jobOperations,
  ...ledgerOperations,
  ...usageOperations,
  ...capacityOperations,
  ...engineOperations,
  ...internalOperations,
};
export type SchedulerApi = typeof schedulerOperations;
