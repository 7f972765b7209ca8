import { closeSync, constants, openSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '#shared/problem.ts';
import type { RunEnd } from '../../ledger/settle.ts';
import { cpuSecondsIn } from './limits.ts';

// The scheduler's side of a run's directory. serve.sh and supervise.sh are the other.

/** How a run ended. One that was lost without a word has no instants of its own. */
export type Report = Pick<RunEnd, 'cause'> &
  Partial<Pick<RunEnd, 'startedAt' | 'endedAt' | 'exitCode' | 'cpuSeconds' | 'peakMemoryBytes'>> & {
    /** Why it failed or was lost. */
    trouble?: string;
  };

export const runsDir = (stateDir: string): string => join(stateDir, 'runs');

const isMissing = (error: unknown): boolean => ['ENOENT', 'ENXIO', 'EPIPE'].includes(errorCode(error) ?? '');

export function readIfThere(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (isMissing(error)) return '';
    throw error;
  }
}

/** Says a word, or nothing, to a run's supervisor. False if none listens: no process id is trusted across a reboot. */
export function reach(dir: string, word?: 'stop' | 'kill'): boolean {
  let control: number | undefined;
  try {
    control = openSync(join(dir, 'control'), constants.O_WRONLY | constants.O_NONBLOCK);
    if (word) writeSync(control, word.charAt(0));
    return true;
  } catch (error) {
    if (isMissing(error)) return false;
    if (errorCode(error) === 'EAGAIN') return true;
    throw error;
  } finally {
    if (control !== undefined) closeSync(control);
  }
}

/** What a run leaves behind, as text. Each is empty if its file is missing. */
export interface Remains {
  state: string;
  /** What went wrong on the host's side. */
  errors: string;
  /** From enter.sh. */
  complaint: string;
  cpu: string;
  /** The kernel's peak, which includes the file cache. */
  peak: string;
}

const MAX_TROUBLE_LENGTH = 500;
const asTrouble = (text: string): string | undefined =>
  text.replace(/\s+/g, ' ').trim().slice(0, MAX_TROUBLE_LENGTH) || undefined;

export function reportFrom({ state, errors, complaint, cpu, peak }: Remains): Report {
  const [stage, ending, ...numbers] = state.trim().split(' ');
  const [hasEntered, ...refusal] = complaint.split('\n');
  if (stage !== 'ended' || (ending === 'exited' && !hasEntered))
    return { cause: 'lost', trouble: hasEntered ? undefined : asTrouble(errors) };

  const [started = 0, ended = 0, exitCode, peakHeld = 0, peakCached = 0] = numbers.map(Number);
  const ownEnd = exitCode === 0 ? 'completed' : 'failed';
  return {
    cause: ending === 'exited' ? ownEnd : (ending as Report['cause']),
    startedAt: new Date(started * 1000),
    endedAt: new Date(ended * 1000),
    exitCode,
    cpuSeconds: cpuSecondsIn(cpu),
    // Samples miss a short spike, and the kernel's peak alone would count every file that was read.
    peakMemoryBytes: Math.max(peakHeld, Number(peak) - peakCached) || null,
    trouble: asTrouble(refusal.join(' ')),
  };
}
