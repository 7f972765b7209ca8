import { budgetOperations } from './scheduler/budgets.ts';
import { jobOperations } from './scheduler/jobs.ts';

export const schedulerOperations = {
  ...budgetOperations,
  ...jobOperations,
};
export type SchedulerApi = typeof schedulerOperations;
