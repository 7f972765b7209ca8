import Type, { type Static } from 'typebox';
import { Closed, Duration, ifGiven, Name, PositiveDuration } from '../fields.ts';
import { toSeconds } from '../quantities.ts';
import { type Amounts, AmountsDocument, amountFields, GpuModel, readAmounts } from '../resources.ts';

/** What a course may change about a job type. */
export const overridableFields = {
  maxRuntime: Type.Optional(PositiveDuration),
  perJob: Type.Optional(AmountsDocument),
  defaults: Type.Optional(
    Closed({ ...amountFields, gpuModel: Type.Optional(GpuModel), timeLimit: Type.Optional(PositiveDuration) }),
  ),
  gpuModels: Type.Optional(Type.Array(GpuModel, { minItems: 1, maxItems: 100 })),
};
type Overrides = Static<Type.TObject<typeof overridableFields>>;

export const JobTypeDocument = Closed({
  ...overridableFields,
  maxRuntime: PositiveDuration,
  pool: Type.Optional(Name),
  priority: Type.Optional(Type.Enum(['interactive', 'batch'])),
  grace: Type.Optional(Duration),
  mustState: Type.Optional(Type.Array(Type.Enum(['cpus', 'memory', 'gpus', 'tmp', 'timeLimit']))),
});
export type JobTypeDocument = Static<typeof JobTypeDocument>;

export type Priority = 'interactive' | 'batch';

export interface JobType {
  name: string;
  pool: string;
  priority: Priority;
  maxRuntimeSeconds: number;
  /** Between SIGTERM and SIGKILL. */
  graceSeconds: number;
  perJob: Partial<Amounts>;
  defaults: Partial<Amounts> & { gpuModel?: string; timeLimitSeconds?: number };
  /** Null allows every model. */
  gpuModels: string[] | null;
  mustState: NonNullable<JobTypeDocument['mustState']>;
}

const DEFAULT_GRACE = '10s';

/** Lays overrides over a job type, key by key. The time limit can only fall. */
export function override(type: JobType, { maxRuntime, perJob, defaults, gpuModels }: Overrides): JobType {
  return {
    ...type,
    maxRuntimeSeconds: Math.min(type.maxRuntimeSeconds, ifGiven(maxRuntime, toSeconds) ?? Infinity),
    perJob: { ...type.perJob, ...readAmounts(perJob) },
    defaults: {
      ...type.defaults,
      ...readAmounts(defaults),
      gpuModel: defaults?.gpuModel ?? type.defaults.gpuModel,
      timeLimitSeconds: ifGiven(defaults?.timeLimit, toSeconds) ?? type.defaults.timeLimitSeconds,
    },
    gpuModels: gpuModels ?? type.gpuModels,
  };
}

export function readJobType(name: string, type: JobTypeDocument, firstPool: string): JobType {
  const unlimited: JobType = {
    name,
    pool: type.pool ?? firstPool,
    priority: type.priority ?? 'batch',
    maxRuntimeSeconds: Infinity,
    graceSeconds: toSeconds(type.grace ?? DEFAULT_GRACE),
    perJob: {},
    defaults: {},
    gpuModels: null,
    mustState: type.mustState ?? [],
  };
  return override(unlimited, type);
}
