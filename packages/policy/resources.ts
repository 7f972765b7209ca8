import Type, { type Static } from 'typebox';
import { Closed, Count, given, ifGiven, Matching, PositiveCount, Size } from './fields.ts';
import { toBytes } from './quantities.ts';

export const GpuModel = Matching('[A-Za-z0-9][A-Za-z0-9_.-]{0,63}', 'a GPU model such as rtx5060ti');

export const amountFields = {
  gpus: Type.Optional(Count),
  cpus: Type.Optional(PositiveCount),
  memory: Type.Optional(Size),
  tmp: Type.Optional(Size),
  nodes: Type.Optional(PositiveCount),
};
export const AmountsDocument = Closed(amountFields);

export interface Amounts {
  gpus: number;
  cpus: number;
  memoryBytes: number;
  tmpBytes: number;
  nodes: number;
}

/**
 * What a job is given on each of its `nodes`. A null `gpuModel` is any model the job type allows; a null `tmpBytes`
 * is an unsized /tmp.
 */
export interface Resources extends Omit<Amounts, 'tmpBytes'> {
  gpuModel: string | null;
  tmpBytes: number | null;
}

export function readAmounts({ gpus, cpus, memory, tmp, nodes }: Static<typeof AmountsDocument> = {}): Partial<Amounts> {
  return given({ gpus, cpus, nodes, memoryBytes: ifGiven(memory, toBytes), tmpBytes: ifGiven(tmp, toBytes) });
}

/** The least memory or /tmp that a job may ask for. To a kernel and to Slurm, a size of zero means all there is. */
export const MIN_BYTES = 1_000_000;
