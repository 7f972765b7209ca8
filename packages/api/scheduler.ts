import { budgetOperations } from './scheduler/budgets.ts';
import { capacityOperations } from './scheduler/capacity.ts';
import { engineOperations } from './scheduler/engine.ts';
import { jobOperations } from './scheduler/jobs.ts';

export const schedulerOperations = {
  ...budgetOperations,
  ...jobOperations,
  ...capacityOperations,
  ...engineOperations,
};
export type SchedulerApi = typeof schedulerOperations;
