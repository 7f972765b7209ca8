import type { Wait } from '../../../planning/snapshot.ts';
import type { QueueEntry } from './queue.ts';

const EXPLANATIONS: [RegExp, string][] = [
  [/^Resources$/, 'It waits for resources to come free.'],
  [/^Priority$/, 'Other jobs are ahead of it.'],
  [/^AssocGrpJobsLimit$/, 'Your team runs one job at a time.'],
  [
    /^AssocGrp.*Minutes$/,
    'Slurm counts too few hours for it. If this lasts, it would get more GPUs than its budget pays for, as with --exclusive.',
  ],
  [/^QOSMax.*PerUser/, 'You are using all that one user may in this pool.'],
  [/^(Reservation|ReqNodeNotAvail)/, 'The nodes that it needs are reserved or out of service.'],
  [/^(None|QOSGrpJobsLimit)$/, 'Slurm is about to consider it.'],
];

const explain = (reason: string): string =>
  EXPLANATIONS.find(([pattern]) => pattern.test(reason))?.[1] ?? `Slurm's reason is ${reason}.`;

/** Each waiting job's place among all of its partition's, by Slurm id. */
export function waitsIn(queue: readonly QueueEntry[]): Map<string, Wait> {
  const waiting = queue.filter(({ phase }) => phase === 'waiting');
  const lines = [...Map.groupBy(waiting, ({ partition }) => partition).values()];
  return new Map(
    lines.flatMap((line) =>
      line
        .sort((a, b) => b.priority - a.priority || a.submittedMs - b.submittedMs)
        .map(({ slurmId, reason, startMs = null }, index): [string, Wait] => [
          slurmId,
          { reason: explain(reason), position: index + 1, expectedStartMs: startMs },
        ]),
    ),
  );
}
