import { type JobChange, MAX_SCRIPT_BYTES, type Submission } from '#api/scheduler/jobs.ts';
import { type FieldError, given, ifGiven } from '#policy/fields.ts';
import { toSeconds } from '#policy/quantities.ts';
import { MIN_BYTES, readAmounts } from '#policy/resources.ts';
import { invalid, Problem } from '#shared/problem.ts';
import type { Asked } from '../admission/limits.ts';

/** Reads the time limit and resources that a submission or a change states. */
export function readAsked({ timeLimit, resources }: JobChange): Asked {
  const amounts = readAmounts(resources);
  const timeLimitSeconds = ifGiven(timeLimit, toSeconds);
  const errors: FieldError[] = [];
  if (timeLimitSeconds === 0) errors.push({ path: 'timeLimit', message: 'must be 1s or more' });
  for (const [key, bytes = MIN_BYTES] of [
    ['memory', amounts.memoryBytes],
    ['tmp', amounts.tmpBytes],
  ] as const) {
    if (bytes < MIN_BYTES) errors.push({ path: `resources.${key}`, message: 'must be 1MB or more' });
  }
  if (errors.length > 0) throw invalid(errors);
  return { timeLimitSeconds, resources: { ...amounts, ...given({ gpuModel: resources?.gpuModel }) } };
}

/** Checks what the schema cannot about what a job is to run. */
export function checkProgram({ command, script }: Submission): void {
  if (!command === !script) throw invalid([{ path: 'command', message: 'or script is required, but not both' }]);
  if (command?.[0] === '') throw invalid([{ path: 'command[0]', message: 'must name a program' }]);
  const sizeBytes = Buffer.byteLength(script ?? '');
  if (sizeBytes <= MAX_SCRIPT_BYTES) return;
  const detail = 'A script may be 1 MB at most. Keep data in a file of its own, and have the script read it.';
  throw new Problem(413, 'too_large', detail, { sizeBytes, limitBytes: MAX_SCRIPT_BYTES });
}
