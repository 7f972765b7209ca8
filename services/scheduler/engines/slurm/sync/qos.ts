import { isDeepStrictEqual } from 'node:util';
import type { Account } from '#policy/accounts.ts';
import type { JobType } from '#policy/site/job-types.ts';
import type { PerUser } from '#policy/site/pools.ts';
import type { Site } from '#policy/site.ts';
import { mustGet } from '#shared/collections.ts';
import type { CoursePolicy } from '../../../policy.ts';
import { GATE_QOS, jobTypeQos, poolQos } from '../names.ts';
import { toMinutes, writeTres } from '../units.ts';
import { type Entry, type Settings, writeCount, writeList } from './entries.ts';

/** Where a QOS sets a limit, Slurm ignores the account's. This one is never reached. */
const LIFTED = 1_000_000_000;

export const UNSET_QOS: Settings = {
  Priority: '0',
  Flags: '',
  Preempt: '',
  GrpJobs: '',
  GrpTRESMins: '',
  MaxWall: '',
  MaxTRESPerJob: '',
  MaxTRESPerUser: '',
  MaxJobsPerUser: '',
  MaxSubmitJobsPerUser: '',
};

const qos = (name: string, settings: Settings): Entry => ({
  kind: 'qos',
  name,
  settings: { ...UNSET_QOS, ...settings },
});

const tresOf = ({ cpus, memoryBytes, gpus, nodes }: PerUser): string =>
  writeTres({ cpu: cpus, mem: memoryBytes, 'gres/gpu': gpus, node: nodes });

const perUserSettings = (perUser: PerUser): Settings => ({
  MaxTRESPerUser: tresOf(perUser),
  MaxJobsPerUser: writeCount(perUser.running),
  MaxSubmitJobsPerUser: writeCount(perUser.submitted),
});

type Limits = Pick<JobType, 'priority' | 'maxRuntimeSeconds' | 'perJob'>;

function jobTypeSettings({ priority, maxRuntimeSeconds, perJob }: Limits, perUser: PerUser, pool: PerUser): Settings {
  return {
    Flags: isDeepStrictEqual(perUser, pool) ? 'DenyOnLimit' : 'DenyOnLimit,OverPartQOS',
    MaxWall: String(toMinutes(maxRuntimeSeconds)),
    MaxTRESPerJob: tresOf(perJob),
    ...perUserSettings(perUser),
    // Admission has settled the team's turn and the hours, to the second. No student can name this QOS.
    ...(priority === 'interactive' && {
      Priority: '100',
      GrpJobs: String(LIFTED),
      GrpTRESMins: writeTres({ billing: LIFTED, node: LIFTED, 'gres/gpu': LIFTED }),
    }),
  };
}

function usualQos(site: Site, jobType: string): Entry {
  const type = mustGet(site.jobTypes, jobType);
  const { perUser } = mustGet(site.pools, type.pool);
  return qos(jobTypeQos(jobType), jobTypeSettings(type, perUser, perUser));
}

/** An `Account` is made anew whenever its site or course changes, and is asked about once for each member. */
const known = new WeakMap<Account, Entry>();

/** The QOS that an account's jobs run in. */
export function qosOf(site: Site, tag: string, account: Account): Entry {
  const cached = known.get(account);
  if (cached) return cached;
  const usual = usualQos(site, account.jobType);
  const own = qos(jobTypeQos(account.jobType, tag), jobTypeSettings(account, account.perUser, account.pool.perUser));
  const entry = isDeepStrictEqual(own.settings, usual.settings) ? usual : own;
  known.set(account, entry);
  return entry;
}

/** Each comes after those that it names. Of two courses with one tag, the later in `courses` counts. */
export function wantedQos(site: Site, courses: readonly CoursePolicy[]): Entry[] {
  const all = [
    ...[...site.jobTypes.keys()].map((jobType) => usualQos(site, jobType)),
    ...courses.flatMap(({ tag, accounts }) => accounts.map((account) => qosOf(site, tag, account))),
  ];
  const unique = [...new Map(all.map((entry) => [entry.name, entry])).values()];
  const batch = unique.filter(({ settings }) => settings.Priority === UNSET_QOS.Priority);
  const Preempt = writeList(batch.map(({ name }) => name));
  return [
    qos(GATE_QOS, { Flags: 'OverPartQOS', GrpJobs: '0', MaxSubmitJobsPerUser: String(LIFTED) }),
    ...[...site.pools.values()].map(({ name, perUser }) => qos(poolQos(name), perUserSettings(perUser))),
    ...batch,
    ...unique
      .filter((entry) => !batch.includes(entry))
      .map(({ name, settings }) => qos(name, { ...settings, Preempt })),
  ];
}
