import type { Account } from '#policy/accounts.ts';
import { given } from '#policy/fields.ts';
import { isRefusal, type Refusal } from '../admission/refusal.ts';
import { resolveResources } from '../admission/resources.ts';
import { type Demand, modelsFor } from '../planning/fit.ts';

export interface UsualJob {
  demand: Demand;
  /** Null is any. */
  gpuModels: string[] | null;
}

/** What a student gets by stating nothing, even in an account whose jobs must state their needs. */
export function usualJob(account: Account, gpuModel?: string): UsualJob | Refusal {
  const resources = resolveResources(given({ gpuModel }), { ...account, mustState: [] });
  if (isRefusal(resources)) return resources;
  const { cpus, memoryBytes, gpus } = resources;
  return { demand: { cpus, memoryBytes, gpus }, gpuModels: modelsFor(resources.gpuModel, account.gpuModels) };
}
