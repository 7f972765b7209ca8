import type { Account } from '#policy/accounts.ts';
import { formatLocal } from '#policy/local-time.ts';
import type { Resources } from '#policy/resources.ts';
import { sum } from '#shared/collections.ts';
import { runLimitSeconds } from '../ledger/settle.ts';
import { capacityOf, fitsIn, modelsFor, suits } from '../planning/fit.ts';
import { counted, type Refusal, refuse } from './refusal.ts';
import { showAmount, totalOf } from './resources.ts';
import type { Purse, SlotJob, Standing } from './standing.ts';

export interface SlotRequest {
  resources: Resources;
  tasks: number;
  displace: boolean;
}

interface Limit {
  resource: 'running' | 'gpus' | 'cpus' | 'memoryBytes' | 'nodes';
  limit: number;
}

/** A job that has been told to stop is as good as gone: the newcomer is accepted, and starts when it has. */
const holdsSlot = ({ state, priority, stopRequest }: SlotJob): boolean =>
  stopRequest === null && (state === 'running' || priority === 'interactive');

const isInteractive = ({ priority }: SlotJob): boolean => priority === 'interactive';
const endMs = (job: SlotJob): number => (job.run ? job.run.startedAtMs + runLimitSeconds(job) * 1000 : Infinity);

/** Someone at their cap of nodes can still start a job on one of those, if their own jobs leave room for it. */
function needsNodesBeyond(limit: number, resources: Resources, own: SlotJob[], { pool, gpuModels }: Account): boolean {
  const running = own.filter(({ run }) => run !== null);
  const byNode = Map.groupBy(running, ({ run }) => run?.node);
  const inUse = byNode.size + sum(running, (job) => job.resources.nodes - 1);
  if (inUse + resources.nodes <= limit) return false;
  const reusable = pool.nodes.filter((node) => {
    const here = byNode.get(node.name);
    if (!here || !suits(node, resources, modelsFor(resources.gpuModel, gpuModels))) return false;
    const total = (key: 'cpus' | 'memoryBytes' | 'gpus'): number =>
      resources[key] + sum(here, (job) => job.resources[key]);
    const together = { cpus: total('cpus'), memoryBytes: total('memoryBytes'), gpus: total('gpus') };
    return fitsIn(together, capacityOf(node, pool.overcommit));
  });
  return inUse + Math.max(0, resources.nodes - reusable.length) > limit;
}

/** The per-user limit that a job would pass by running beside these. */
function limitPassed(resources: Resources, own: SlotJob[], account: Account): Limit | undefined {
  const { perUser } = account;
  if (perUser.running !== undefined && own.length >= perUser.running)
    return { resource: 'running', limit: perUser.running };
  for (const resource of ['gpus', 'cpus', 'memoryBytes'] as const) {
    const limit = perUser[resource];
    const needed = totalOf(resources, resource);
    if (limit === undefined || needed === 0) continue;
    if (needed + sum(own, (job) => totalOf(job.resources, resource)) > limit) return { resource, limit };
  }
  const isPastNodes = perUser.nodes !== undefined && needsNodesBeyond(perUser.nodes, resources, own, account);
  return isPastNodes ? { resource: 'nodes', limit: perUser.nodes ?? 0 } : undefined;
}

function occupancy(job: SlotJob, timezone: string): { phrase: string; facts: Refusal['facts'] } {
  const endsAt = job.run ? new Date(endMs(job)) : null;
  const until = endsAt ? `ends by ${formatLocal(endsAt, timezone)}` : 'is waiting to start';
  return { phrase: `job ${job.id}, which ${until}`, facts: { jobId: job.id, owner: job.login, endsAt } };
}

function teamBusy(blocking: SlotJob[], { timezone }: Standing): Refusal {
  // The turn passes only when the last of them has ended.
  const last = blocking.reduce((a, b) => (endMs(b) > endMs(a) ? b : a));
  const { phrase, facts } = occupancy(last, timezone);
  const detail = `Your team runs one member at a time, and ${last.login} has ${phrase}. Wait, or ask ${last.login} to stop it.`;
  return refuse('team_busy', detail, facts);
}

function runningLimit({ resource, limit }: Limit, blocking: SlotJob[], { pool }: Account, standing: Standing): Refusal {
  const takers = resource === 'gpus' ? blocking.filter(({ resources }) => resources.gpus > 0) : blocking;
  const first = takers.reduce((a, b) => (endMs(b) < endMs(a) ? b : a));
  const { phrase, facts } = occupancy(first, standing.timezone);
  const allowance = resource === 'running' ? `run ${counted(limit, 'job')}` : `use ${showAmount(resource, limit)}`;
  const detail = `You may ${allowance} at a time in the pool ${pool.name}, and you (${first.login}) already have ${phrase}. Wait, or stop it.`;
  return refuse('running_limit', detail, { ...facts, resource, limit });
}

function checkSubmitted(submitted: number, tasks: number, { perUser, pool }: Account): Refusal | undefined {
  const { submitted: limit = Infinity } = perUser;
  if (submitted + tasks <= limit) return undefined;
  const advice =
    tasks > 1 ? `An array of ${tasks} does not fit; each task counts.` : 'Cancel one, or wait for one to end.';
  const detail = `You may have ${counted(limit, 'job')} running or waiting in the pool ${pool.name}, and you have ${submitted}. ${advice}`;
  return refuse('submit_limit', detail, { limit, submitted, requested: tasks });
}

/**
 * Applies the limits on jobs at once. A batch job waits for its turn, so only their number can refuse it. Somebody is
 * waiting in front of an interactive one, so it is refused unless its turn is now, or `displace` can make it so.
 */
export function claimSlot(
  { resources, tasks, displace }: SlotRequest,
  { seat, account }: Purse,
  standing: Standing,
): { displaced: string[] } | Refusal {
  const submitted = standing.submitted.get(account.pool.name) ?? 0;
  if (account.priority === 'batch') return checkSubmitted(submitted, tasks, account) ?? { displaced: [] };

  const stays = (job: SlotJob): boolean => !displace || isInteractive(job);
  const teammates = seat.teamJobs.filter((job) => job.personId !== standing.person.id && holdsSlot(job));
  if (teammates.some(stays)) return teamBusy(teammates.filter(stays), standing);

  const inPool = standing.jobs.filter(({ pool }) => pool === account.pool.name);
  const own = inPool.filter(holdsSlot);
  const kept = own.filter(stays);
  const passed = limitPassed(resources, kept, account);
  if (passed && kept.length > 0) return runningLimit(passed, kept, account, standing);

  // Those that have run longest have most to lose, so they are the first to be spared.
  const displaced = [...teammates];
  const startMs = ({ run }: SlotJob): number => run?.startedAtMs ?? 0;
  for (const job of own.filter((other) => !stays(other)).sort((a, b) => startMs(a) - startMs(b))) {
    (limitPassed(resources, [...kept, job], account) ? displaced : kept).push(job);
  }
  const cancelled = inPool.filter(({ stopRequest }) => stopRequest === 'cancelled');
  const counting = displace ? kept.length : submitted - cancelled.length;
  return checkSubmitted(counting, tasks, account) ?? { displaced: displaced.map(({ id }) => id) };
}
