import Type from 'typebox';
import { Closed } from '../fields.ts';

/** The site file's keys for `engine: slurm`. */
export const slurmFields = {
  slurm: Type.Optional(
    Closed({
      observeOnly: Type.Optional(Type.Boolean({ description: 'Show what a sync would change, and change nothing.' })),
    }),
  ),
};
