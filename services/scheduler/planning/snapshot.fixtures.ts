import { Backlog } from './backlog.ts';
import { uniform } from './snapshot.ts';

export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
export const NOW = 100 * DAY;
export const GB = 1e9;

export const node = (name, changes = {}) => ({
  name,
  cpus: 16,
  memoryBytes: 192 * GB,
  gpus: 1,
  gpuModel: 'rtx',
  sharedGpu: false,
  devices: null,
  ...changes,
});

export const pool = (nodes, changes = {}) => ({
  name: 'gpu',
  nodes,
  overcommit: 1,
  order: 'fair',
  perUser: {},
  ...changes,
});

let made = 0;

/** Jobs arrive in the order in which they are made, and each has an owner of its own unless one is given. */
export const batch = (id, { age = 0, ...changes } = {}) =>
  uniform({
    id,
    number: ++made,
    task: 0,
    personId: 1_000_000 + made,
    teamId: null,
    courseId: 1,
    pool: 'gpu',
    priority: 'batch',
    cpus: 1,
    memoryBytes: GB,
    gpus: 1,
    gpuModels: null,
    perUser: {},
    limitMs: HOUR,
    graceMs: 10 * SECOND,
    submittedAtMs: NOW - age,
    ...changes,
  });

export const notebook = (id, changes = {}) => batch(id, { priority: 'interactive', ...changes });

export const running = (job, on, { since = MINUTE, ...changes } = {}) => ({
  job: uniform({ ...job, submittedAtMs: Math.min(job.submittedAtMs, NOW - since) }),
  node: on,
  gpuSlots: [],
  startedAtMs: NOW - since,
  isStopping: false,
  yieldsTo: null,
  ...changes,
});

export const maintenance = (on, from, until) => ({
  node: on,
  startsAtMs: NOW + from,
  endsAtMs: NOW + until,
  seats: null,
});

export const seats = (on, from, until, { courseId, gpus }) => ({
  ...maintenance(on, from, until),
  seats: { courseId, amount: { cpus: gpus, memoryBytes: gpus * GB, gpus } },
});

export const snapshot = ({
  nodes = [node('a')],
  pools = [pool(nodes)],
  waiting = [],
  holds = [],
  out = [],
  ...rest
}) => ({
  nowMs: NOW,
  pools,
  outOfService: new Set(out),
  running: [],
  promises: new Map(),
  holds: Map.groupBy(holds, (hold) => hold.node),
  waiting: new Backlog(waiting),
  ...rest,
});

/** The snapshot once a plan's victims have been told to stop, and those named in `gone` are back in the queue. */
export function afterPreemptions(before, { preemptions, promises }, gone = []) {
  const yieldsTo = new Map(preemptions.map(({ victimId, forJobId }) => [victimId, forJobId]));
  for (const { job } of before.running) if (gone.includes(job.id)) before.waiting.add(job);
  const running = before.running
    .filter(({ job }) => !gone.includes(job.id))
    .map((run) => (yieldsTo.has(run.job.id) ? { ...run, isStopping: true, yieldsTo: yieldsTo.get(run.job.id) } : run));
  return { ...before, running, promises };
}

export const started = ({ starts }) => starts.map(({ jobId }) => jobId);
export const placed = ({ starts }) => Object.fromEntries(starts.map((start) => [start.jobId, start.node]));
export const victims = ({ preemptions }) => preemptions.map(({ victimId }) => victimId);
