import { operations } from '../operation.ts';

export const capacityOperations = operations({});
