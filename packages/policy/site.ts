import Type, { type Static } from 'typebox';
import { Closed, Name, Named, PositiveCount, Size, Text } from './fields.ts';
import { type JobType, JobTypeDocument, readJobType } from './site/job-types.ts';
import { peopleFields } from './site/people.ts';
import { type Pool, PoolDocument, readPool } from './site/pools.ts';
import { slurmFields } from './site/slurm.ts';
import { StorageDocument } from './site/storage.ts';

export const SiteDocument = Closed({
  name: Text(200),
  timezone: Type.String({ format: 'time-zone', 'x-expected': 'a time zone such as Europe/Zurich' }),
  engine: Type.Optional(Type.Enum(['local', 'slurm'])),
  ...peopleFields,
  ...slurmFields,
  pools: Named(PoolDocument, Name, 1),
  jobTypes: Named(JobTypeDocument, Name, 1),
  storage: Type.Optional(StorageDocument),
  loginNodes: Type.Optional(Closed({ cpus: Type.Optional(PositiveCount), memory: Type.Optional(Size) })),
});
export type SiteDocument = Static<typeof SiteDocument>;

/** A site file with its scheduling rules in numbers. */
export interface Site {
  document: SiteDocument;
  timezone: string;
  engine: 'local' | 'slurm';
  pools: Map<string, Pool>;
  jobTypes: Map<string, JobType>;
}

export function readSite(document: SiteDocument): Site {
  const [firstPool = ''] = Object.keys(document.pools);
  return {
    document,
    timezone: document.timezone,
    engine: document.engine ?? 'local',
    pools: new Map(Object.entries(document.pools).map(([name, pool]) => [name, readPool(name, pool)])),
    jobTypes: new Map(
      Object.entries(document.jobTypes).map(([name, type]) => [name, readJobType(name, type, firstPool)]),
    ),
  };
}
