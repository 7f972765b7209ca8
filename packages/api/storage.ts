import { directoryOperations } from './storage/directories.ts';
import { sweepOperations } from './storage/sweeps.ts';
import { usageOperations } from './storage/usage.ts';

export const storageOperations = { ...usageOperations, ...directoryOperations, ...sweepOperations };
export type StorageApi = typeof storageOperations;
