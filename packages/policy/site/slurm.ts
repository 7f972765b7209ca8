import Type from 'typebox';
import { Closed, Matching, PositiveDuration } from '../fields.ts';

/** The site file's keys for `engine: slurm`. */
export const slurmFields = {
  slurm: Type.Optional(
    Closed({
      observeOnly: Type.Optional(Type.Boolean({ description: 'Show what a sync would change, and change nothing.' })),
      syncEvery: Type.Optional(PositiveDuration),
      hookTable: Type.Optional(Matching('(/[A-Za-z0-9_.-]+){1,64}', 'an absolute path such as /shared/bursar-hook')),
    }),
  ),
};
