import type { Account } from '#policy/accounts.ts';
import { given } from '#policy/fields.ts';
import type { Refusal } from '../admission/refusal.ts';
import { checkResources, fillResources } from '../admission/resources.ts';
import { type Demand, modelsFor } from '../planning/fit.ts';

export interface UsualJob {
  demand: Demand;
  /** Null is any. */
  gpuModels: string[] | null;
}

/** What a student gets by stating nothing, even in an account whose jobs must state their needs. */
export function usualJob(account: Account, gpuModel?: string): UsualJob | Refusal {
  const resources = fillResources(given({ gpuModel }), account);
  const refusal = checkResources(resources, account);
  if (refusal) return refusal;
  const { cpus, memoryBytes, gpus } = resources;
  return { demand: { cpus, memoryBytes, gpus }, gpuModels: modelsFor(resources.gpuModel, account.gpuModels) };
}
