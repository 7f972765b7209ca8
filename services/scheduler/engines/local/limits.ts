import { join } from 'node:path';
import { distinct } from '#shared/collections.ts';
import type { CgroupLayout, Controller } from './cgroups.ts';

const PERIOD_MICROSECONDS = 100_000;
const NVIDIA_MAJOR = 195;
/** A core weighs a quarter of a service, so that Bursar stays responsive on a full host. */
const WEIGHTS = { 1: { perCore: 256, most: 262_144 }, 2: { perCore: 25, most: 10_000 } };

export interface Limits {
  cpus: number;
  memoryBytes: number;
  processes: number;
  /** The minor numbers of the GPUs that the job may not open. */
  deniedGpus: number[];
}

type Write = [path: string, value: string | number];

/** One run's cgroups: a single one under v2, and one for each controller under v1. */
export interface JobCgroups {
  dirs: string[];
  limits: Write[];
  /** Swap may not be counted on this kernel, and v1 refuses a quota above the parent's, which then holds instead. */
  limitsIfPossible: Write[];
  /** The files by which the job moves itself in. Under v1, moving one thread spares a lock that takes milliseconds. */
  entrances: string[];
  /** The files with the memory in use and the count of kills for lack of it. */
  memoryCounters: string[];
  peakFile: string | undefined;
  cpuFile: string | undefined;
}

/** What to make and write so that a job is held to its limits, as far as the layout has the controllers. */
export function jobCgroups({ version, parents }: CgroupLayout, name: string, limits: Limits): JobCgroups {
  const { cpus, memoryBytes, processes, deniedGpus } = limits;
  const used = { ...parents, devices: deniedGpus.length > 0 ? parents.devices : undefined };
  const files = (controller: Controller, ...names: string[]): string[] => {
    const parent = used[controller];
    return parent ? names.map((file) => join(parent, name, file)) : [];
  };
  const set = (controller: Controller, file: string, value: string | number): Write[] =>
    files(controller, file).map((path) => [path, value]);

  const dirs = distinct(Object.values(used).flatMap((parent) => (parent ? join(parent, name) : [])));
  const quota = cpus * PERIOD_MICROSECONDS;
  const weight = Math.min(cpus * WEIGHTS[version].perCore, WEIGHTS[version].most);
  if (version === 2) {
    return {
      dirs,
      limits: [
        ...set('cpu', 'cpu.max', `${quota} ${PERIOD_MICROSECONDS}`),
        ...set('cpu', 'cpu.weight', weight),
        ...set('memory', 'memory.max', memoryBytes),
        ...set('pids', 'pids.max', processes),
      ],
      limitsIfPossible: set('memory', 'memory.swap.max', 0),
      entrances: dirs.map((dir) => join(dir, 'cgroup.procs')),
      memoryCounters: files('memory', 'memory.stat', 'memory.events'),
      peakFile: files('memory', 'memory.peak')[0],
      cpuFile: files('cpuacct', 'cpu.stat')[0],
    };
  }
  return {
    dirs,
    limits: [
      ...set('cpu', 'cpu.shares', weight),
      ...set('memory', 'memory.limit_in_bytes', memoryBytes),
      ...set('pids', 'pids.max', processes),
      ...deniedGpus.flatMap((minor) => set('devices', 'devices.deny', `c ${NVIDIA_MAJOR}:${minor} rwm`)),
    ],
    limitsIfPossible: [
      ...set('cpu', 'cpu.cfs_quota_us', quota),
      ...set('memory', 'memory.memsw.limit_in_bytes', memoryBytes),
    ],
    entrances: dirs.map((dir) => join(dir, 'tasks')),
    memoryCounters: files('memory', 'memory.stat', 'memory.oom_control'),
    peakFile: files('memory', 'memory.max_usage_in_bytes')[0],
    cpuFile: files('cpuacct', 'cpuacct.usage')[0],
  };
}

/** Reads v2's `cpu.stat`, or the nanoseconds in v1's `cpuacct.usage`. */
export function cpuSecondsIn(text: string): number | null {
  const [, microseconds] = text.match(/^usage_usec (\d+)/m) ?? [];
  if (microseconds) return Number(microseconds) / 1e6;
  return text ? Number(text) / 1e9 : null;
}
