import { chown, mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { given, ifGiven } from '#policy/fields.ts';
import { formatLocal } from '#policy/local-time.ts';
import { formatDuration } from '#policy/quantities.ts';
import type { Site } from '#policy/site.ts';
import { accessEnd } from '#policy/state.ts';
import type { Refusal } from '../../../admission/refusal.ts';
import { GATE_QOS } from '../names.ts';
import { toMib, toMinutes } from '../units.ts';
import { type Access, slurmAccountOf } from './accounts.ts';
import { qosOf } from './qos.ts';

/** How a student states each thing to sbatch. */
const OPTIONS = { cpus: '--cpus-per-task', memory: '--mem', gpus: '--gres', tmp: '--tmp', timeLimit: '--time' };

/** Slurm judges the size of the actual job, and its count of submitted jobs is never a moment behind. */
const LEFT_TO_SLURM: readonly Refusal['code'][] = ['submit_limit', 'exceeds_limit', 'never_fits', 'pool_unavailable'];

type HookRow = Record<string, string | number | undefined>;

/** The API's words for a job in the way give Bursar's id, which to scancel is another job, and offer `displace`. */
function inSlurmsTerms({ code, detail, facts: { owner, endsAt } }: Refusal, { timezone }: Site): string {
  const until = endsAt instanceof Date ? `ends by ${formatLocal(endsAt, timezone)}` : 'is waiting to start';
  const job = `a job that ${until} (see squeue -u ${owner})`;
  switch (code) {
    case 'team_busy':
      return `Your team runs one member at a time, and ${owner} has ${job}. Wait, or ask ${owner} to stop it.`;
    case 'running_limit':
      return `You may run no more at once in this partition, and you have ${job}. Wait, or stop it with scancel.`;
    default:
      return detail;
  }
}

/** What infra/slurm/job_submit.lua looks up. Each `if…` is the message for one way of not fitting. */
export function hookRow(site: Site, access: Access): HookRow {
  const { seat, account, hours, refusal } = access;
  const { name, pool, gpuModels, mustState, maxRuntimeSeconds } = account;
  const { course, member } = seat;
  const isInteractive = account.priority === 'interactive';
  const isLimited = Number.isFinite(hours.freeMinutes);
  const defaultMinutes = toMinutes(Math.min(account.defaults.timeLimitSeconds ?? Infinity, maxRuntimeSeconds));
  const unsuitable = pool.nodes.filter(({ gpuModel }) => gpuModels && !gpuModels.includes(gpuModel ?? ''));
  return given({
    names: [...account.spellings, slurmAccountOf(access)].join(','),
    account: slurmAccountOf(access),
    jobType: account.jobType,
    qos: isInteractive ? GATE_QOS : qosOf(site, course.tag, account).name,
    partition: pool.name,
    exclude: unsuitable.map((node) => node.name).join(',') || undefined,
    defaultMinutes: isInteractive ? Math.max(1, Math.min(defaultMinutes, hours.freeMinutes)) : defaultMinutes,
    defaultMib: ifGiven(account.defaults.memoryBytes ?? account.perJob.memoryBytes, toMib),
    refusal: refusal && !LEFT_TO_SLURM.includes(refusal.code) ? inSlurmsTerms(refusal, site) : undefined,
    endsAt: ifGiven(accessEnd(course, member) ?? undefined, (end) => Math.floor(end.getTime() / 1000)),
    ifEnded: `Your access to ${course.tag} has ended. Ask a TA if you need more time.`,
    ifBatch: isInteractive ? `${name} is for interactive sessions. Start a notebook, or use srun.` : undefined,
    ifElsewhere: `Jobs in ${name} run in the partition ${pool.name} with a QOS of their own. Leave out -p and -q.`,
    ifChanged: "A course job's account, partition, QOS, nodes and GPUs are fixed. Cancel it and submit it again.",
    mustState: mustState.join(',') || undefined,
    ifUnstated: `A job in ${name} must state ${mustState.map((what) => OPTIONS[what]).join(' and ')}.`,
    maxMinutes: toMinutes(maxRuntimeSeconds),
    ifTooLong: `A job in ${name} may run for ${formatDuration(maxRuntimeSeconds)} at most.`,
    minutesLeft: isLimited ? hours.freeMinutes : undefined,
    ifTooDear: isLimited
      ? `The hours left in ${name} pay for ${hours.freeMinutes} minutes of one job with one GPU or none. ` +
        'Ask for less with --time, or ask a TA for a top-up.'
      : undefined,
  });
}

const lineOf = (row: HookRow): string =>
  `${Object.entries(row)
    .map(([key, value]) => `${key}=${String(value).replace(/\s/g, ' ')}`)
    .join('\t')}\n`;

/** Each person's file, by uid. The hook takes the first line that fits: the newest course's, and batch before others. */
export function hookFiles(site: Site, accesses: readonly Access[]): Map<string, string> {
  const isBatch = ({ account }: Access): number => Number(account.priority === 'batch');
  const ordered = accesses.toSorted((a, b) => b.seat.course.id - a.seat.course.id || isBatch(b) - isBatch(a));
  const people = [...Map.groupBy(ordered, ({ uid }) => String(uid))];
  return new Map(people.map(([uid, own]) => [uid, own.map((access) => lineOf(hookRow(site, access))).join('')]));
}

/** Replaces each file that differs in one step, so that the hook never reads half of one. Only slurmctld may look. */
export async function writeHookFiles(dir: string, files: ReadonlyMap<string, string>, slurmUid: number): Promise<void> {
  if (await mkdir(dir, { recursive: true, mode: 0o500 })) await chown(dir, slurmUid, 0);
  for (const [uid, text] of files) {
    const path = join(dir, uid);
    if (text === (await readFile(path, 'utf8').catch(() => ''))) continue;
    await writeFile(`${path}.new`, text, { mode: 0o400 });
    await chown(`${path}.new`, slurmUid, 0);
    await rename(`${path}.new`, path);
  }
}

export async function removeHookFilesBut(dir: string, files: ReadonlyMap<string, string>): Promise<void> {
  for (const name of await readdir(dir)) {
    if (/^\d+$/.test(name) && !files.has(name)) await rm(join(dir, name));
  }
}
