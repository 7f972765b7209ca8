/** One job of a trace in the Standard Workload Format. */
export interface TraceJob {
  line: number;
  submitSeconds: number;
  runSeconds: number;
  limitSeconds: number;
  processors: number;
  userId: number;
}

export interface Trace {
  /** In order of submission. */
  jobs: TraceJob[];
  /** The lines of jobs that never ran, which the format marks by an unknown runtime or processor count. */
  neverRan: number[];
}

/** The fields that a replay reads, counted from 1 as the format counts them. */
const FIELDS = {
  'submit time': 2,
  'run time': 4,
  'allocated processors': 5,
  'requested processors': 8,
  'requested time': 9,
  user: 12,
} as const;
const FIELD_COUNT = 18;
const LARGEST_VALUE = 1e11;

function readJob(text: string, line: number): TraceJob | undefined {
  const cells = text.split(/\s+/);
  if (cells.length !== FIELD_COUNT) {
    throw new Error(
      `line ${line} has ${cells.length} ${cells.length === 1 ? 'field' : 'fields'}. A job has ${FIELD_COUNT} numbers separated by spaces, and a comment starts with a semicolon.`,
    );
  }
  /** Undefined where the trace says -1, for unknown. */
  function field(name: keyof typeof FIELDS): number | undefined {
    const cell = cells[FIELDS[name] - 1] as string;
    const value = /^[-+]?\d+(\.\d*)?(e[-+]?\d+)?$/i.test(cell) ? Number(cell) : Number.NaN;
    const isWhole = name.endsWith('time') || Number.isInteger(value);
    if (value === -1) return undefined;
    if (value >= 0 && value <= LARGEST_VALUE && isWhole) return value;
    const expected = name.endsWith('time') ? 'a number of seconds' : 'a whole number';
    throw new Error(
      `line ${line}, field ${FIELDS[name]} (${name}), is "${cell.slice(0, 40)}". It must be ${expected}, or -1 for unknown.`,
    );
  }

  const [submitSeconds, runSeconds] = [field('submit time'), field('run time')];
  const processors = field('requested processors') || field('allocated processors');
  if (submitSeconds === undefined) throw new Error(`line ${line} has no submit time.`);
  if (runSeconds === undefined || !processors) return undefined;
  // Without a requested time the run time has to stand in, as in other replays of these traces.
  const limitSeconds = field('requested time') || Math.max(1, runSeconds);
  return {
    line,
    submitSeconds,
    runSeconds: Math.min(runSeconds, limitSeconds),
    limitSeconds,
    processors,
    userId: field('user') ?? -1,
  };
}

/** Throws for the first line that is not a job, a comment or empty. */
export function readTrace(text: string): Trace {
  const trace: Trace = { jobs: [], neverRan: [] };
  for (const [index, line] of text.split('\n').entries()) {
    const content = line.replace(/;.*/s, '').trim();
    if (content === '') continue;
    const job = readJob(content, index + 1);
    if (job) trace.jobs.push(job);
    else trace.neverRan.push(index + 1);
  }
  if (trace.jobs.length === 0) throw new Error('it has no job that ran.');
  trace.jobs.sort((a, b) => a.submitSeconds - b.submitSeconds);
  return trace;
}
