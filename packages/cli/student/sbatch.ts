import { parseArgs } from 'node:util';
import type { Submission } from '#api/scheduler/jobs.ts';
import { badInput } from '../exit.ts';

type Resources = NonNullable<Submission['resources']>;

export interface Directives {
  job: Partial<Omit<Submission, 'resources'>> & { resources: Resources };
  /** What Bursar cannot honour, each with its line. */
  ignored: string[];
}

const SHORT_NAMES = {
  account: 'A',
  array: 'a',
  chdir: 'D',
  'cpus-per-task': 'c',
  gpus: 'G',
  'job-name': 'J',
  nodes: 'N',
  ntasks: 'n',
  time: 't',
};
const LONG_ONLY = ['gres', 'gpus-per-node', 'mem', 'mem-per-cpu', 'ntasks-per-node', 'tmp'];
const OPTIONS = Object.fromEntries([
  ...Object.entries(SHORT_NAMES).map(([name, short]) => [name, { type: 'string', short }] as const),
  ...LONG_ONLY.map((name) => [name, { type: 'string' }] as const),
  // Not honoured, but known to take a value, so that `-pgpu` is not read as four flags.
  ...Object.entries({
    partition: 'p',
    output: 'o',
    error: 'e',
    qos: 'q',
    constraint: 'C',
    dependency: 'd',
    nodelist: 'w',
    exclude: 'x',
  }).map(([name, short]) => [name, { type: 'string', short }] as const),
]);

/** Slurm's M, M:S, H:M:S, D-H, D-H:M and D-H:M:S. */
function seconds(time: string): number | undefined {
  const [, days, clock] = time.match(/^(?:(\d+)-)?(\d+(?::\d+){0,2})$/) ?? [];
  if (clock === undefined) return undefined;
  const parts = clock.split(':').map(Number);
  const [h = 0, m = 0, s = 0] = days !== undefined || parts.length === 3 ? parts : [0, ...parts];
  return ((Number(days ?? 0) * 24 + h) * 60 + m) * 60 + s || undefined;
}

/** Slurm's sizes are binary, and in MiB without a unit. */
function kibibytes(size: string): number | undefined {
  const [, amount, unit] = size.toUpperCase().match(/^(\d+)(?:([KMGT])I?B?)?$/) ?? [];
  return Number(amount) * 1024 ** 'KMGT'.indexOf(unit ?? 'M') || undefined;
}

function gpus(spec: string): Resources | undefined {
  const [, gpuModel, count] = spec.match(/^(?:([\w.-]+):)?(\d+)$/) ?? spec.match(/^([\w.-]+)$/) ?? [];
  if (count === undefined && gpuModel === undefined) return undefined;
  return { gpus: Number(count ?? 1), ...(gpuModel && { gpuModel }) };
}

const asSize = (kib: number): string => (kib % 1024 === 0 ? `${kib / 1024}MiB` : `${kib}KiB`);
const count = (text: string): number | undefined => (/^[1-9]\d*$/.test(text) ? Number(text) : undefined);

type Setting = Partial<Submission> & { kibPerCpu?: number };

/** What one option sets, or nothing if it cannot be honoured. */
function settingOf(name: string, value: string): Setting | undefined {
  const resource = <T>(amount: T | undefined, set: (amount: T) => Resources): Setting | undefined =>
    amount === undefined ? undefined : { resources: set(amount) };
  switch (name) {
    case 'account':
      return { account: value };
    case 'job-name':
      return { name: value };
    case 'chdir':
      return { workdir: value };
    case 'array':
      return { array: value.replace(/%\d+$/, '') };
    case 'time':
      return seconds(value) ? { timeLimit: `${seconds(value)}s` } : undefined;
    case 'cpus-per-task':
      return resource(count(value), (cpus) => ({ cpus }));
    case 'nodes':
      return resource(count(value), (nodes) => ({ nodes }));
    case 'mem':
      return resource(kibibytes(value), (kib) => ({ memory: asSize(kib) }));
    case 'tmp':
      return resource(kibibytes(value), (kib) => ({ tmp: asSize(kib) }));
    case 'mem-per-cpu':
      return kibibytes(value) ? { kibPerCpu: kibibytes(value) } : undefined;
    case 'gpus':
    case 'gpus-per-node':
      return resource(gpus(value), (wanted) => wanted);
    case 'gres':
      return resource(value === 'gpu' ? { gpus: 1 } : gpus(value.match(/^gpu:(.+)$/)?.[1] ?? ''), (wanted) => wanted);
    case 'ntasks':
    case 'ntasks-per-node':
      return value === '1' ? {} : undefined;
    default:
      return undefined;
  }
}

function wordsOf(directive: string, line: number): string[] {
  const uncommented = directive.match(/^(?:"[^"]*"|'[^']*'|[^#])*/)?.[0] ?? '';
  if (/["']/.test(uncommented.replace(/"[^"]*"|'[^']*'/g, '')))
    throw badInput(`Line ${line} has a quote that is not closed.`);
  const words = uncommented.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

/** Reads a script's `#SBATCH` lines as Slurm does: up to its first command, the last of a repeated option winning. */
export function readDirectives(script: string): Directives {
  const ignored: string[] = [];
  let merged: Setting & { resources: Resources } = { resources: {} };
  let isPastHeader = false;
  for (const [index, text] of script.split('\n').entries()) {
    const ignore = (what: string): number => ignored.push(`line ${index + 1}: ${what}`);
    isPastHeader ||= /^\s*[^#\s]/.test(text);
    if (!/^#SBATCH\s/.test(text)) continue;
    if (isPastHeader) {
      ignore(`${text.trim()} (it comes after the first command)`);
      continue;
    }
    const args = wordsOf(text.slice('#SBATCH'.length), index + 1);
    for (const token of parseArgs({ args, options: OPTIONS, strict: false, tokens: true }).tokens) {
      if (token.kind !== 'option') continue;
      const setting = token.value ? settingOf(token.name, token.value) : undefined;
      if (!setting) ignore([token.rawName, token.value].filter(Boolean).join(' '));
      if (token.name === 'array' && token.value?.includes('%'))
        ignore(`the limit after % in ${token.rawName} ${token.value}`);
      merged = { ...merged, ...setting, resources: { ...merged.resources, ...setting?.resources } };
    }
  }
  const { kibPerCpu, ...job } = merged;
  if (kibPerCpu) job.resources.memory ??= asSize(kibPerCpu * (job.resources.cpus ?? 1));
  return { job, ignored };
}
