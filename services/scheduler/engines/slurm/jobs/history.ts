import { distinct } from '#shared/collections.ts';
import { inLists, rowsOf, tool } from '../tools.ts';
import { readAmount, readInstantMs, readSeconds, writeInstant } from '../units.ts';
import { nodesIn, resourcesOf, type SlurmJob } from './queue.ts';

/** One stay of a job in the queue, as accounting has it: a run, or a wait that has not led to one. */
export interface Stay extends SlurmJob {
  startMs: number | undefined;
  endMs: number | undefined;
  exitCode: number;
  cpuSeconds: number | null;
  peakMemoryBytes: number | null;
}

// No user writes any of these.
const FIELDS = [
  'JobID',
  'User',
  'Account',
  'QOS',
  'State',
  'Submit',
  'Start',
  'End',
  'Timelimit',
  'NodeList',
  'ReqTRES',
  'AllocTRES',
  'ExitCode',
  'TotalCPU',
  'MaxRSS',
] as const;

/** As a shell would report it. */
function exitCodeOf(text: string): number {
  const [code = 0, signal = 0] = text.split(':').map(Number);
  return signal > 0 ? 128 + signal : code;
}

/** Oldest first. A step's line follows its job's, and only steps say how much memory was used. */
export function parseStays(output: string): Stay[] {
  const stays: Stay[] = [];
  for (const row of rowsOf(FIELDS, output)) {
    if (row.JobID.includes('.')) {
      const stay = stays.at(-1);
      if (stay && row.MaxRSS) stay.peakMemoryBytes = Math.max(stay.peakMemoryBytes ?? 0, readAmount(row.MaxRSS));
      continue;
    }
    stays.push({
      slurmId: row.JobID,
      login: row.User,
      account: row.Account,
      qos: row.QOS,
      state: row.State.split(' ')[0] as string,
      submittedMs: readInstantMs(row.Submit) ?? 0,
      limitSeconds: readSeconds(row.Timelimit),
      resources: resourcesOf(row.AllocTRES || row.ReqTRES),
      node: nodesIn(row.NodeList)[0] ?? null,
      startMs: readInstantMs(row.Start),
      endMs: readInstantMs(row.End),
      exitCode: exitCodeOf(row.ExitCode),
      cpuSeconds: readSeconds(row.TotalCPU) ?? null,
      peakMemoryBytes: null,
    });
  }
  return stays.sort((a, b) => a.submittedMs - b.submittedMs);
}

const sacct = async (...args: string[]): Promise<Stay[]> =>
  parseStays(
    await tool('sacct', ['--allusers', '--duplicates', '--noheader', '--parsable2', `--format=${FIELDS}`, ...args]),
  );

/** Every stay of these jobs, and of the other tasks of their arrays. */
export async function readStays(slurmIds: string[]): Promise<Stay[]> {
  const stays: Stay[][] = [];
  for (const ids of inLists(distinct(slurmIds.map((id) => id.replace(/[_+].*/, ''))))) {
    stays.push(await sacct(`--jobs=${ids}`));
  }
  return stays.flat();
}

/** Everything that has run since then. */
export async function searchStays(sinceMs: number): Promise<Stay[]> {
  const stays = await sacct('--allocations', `--starttime=${writeInstant(sinceMs)}`, '--endtime=now');
  return stays.filter(({ node }) => node !== null);
}

/** slurmctld keeps its records while slurmdbd is down, and hands them over only after that answers again. */
export const hasUndeliveredRecords = async (): Promise<boolean> =>
  /^DBD Agent queue size: *[1-9]/m.test(await tool('sdiag', []));
