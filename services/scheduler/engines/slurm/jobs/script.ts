import { shellQuoted } from '#shared/shell.ts';
import type { StoredSubmission } from '../../../tables.ts';
import { readScript } from '../../script.ts';

/** sbatch refuses some bytes in a script, and takes orders from its comments. It sees neither in base64. */
const decoding = (text: string): string => `base64 -d <<<'${Buffer.from(text).toString('base64')}'`;

/** Ports that the kernel does not hand out by itself. One is free if no socket on the node has it. */
const PICK_PORT = `while :; do
  export BURSAR_PORT=$((20000 + RANDOM % 12000))
  grep -qsi "^ *[0-9]*: [0-9A-F]*:$(printf %04X "$BURSAR_PORT") " /proc/net/tcp /proc/net/tcp6 || break
done
scontrol update "JobId=$SLURM_JOB_ID" "Comment=bursar-port=$BURSAR_PORT" || exit`;

/** The job's script stays reachable through this process, and leaves no file behind however the job ends. */
function runScript(script: string): string {
  const { interpreter, text } = readScript(script);
  return `file=$(mktemp) && ${decoding(text)} >"$file" && exec 3<"$file" && rm "$file" || exit
PATH=$path
exec -- ${interpreter.map(shellQuoted).join(' ')} "/proc/$$/fd/3"`;
}

const runCommand = (command: string[]): string =>
  `mapfile -d '' words < <(${decoding(command.map((word) => `${word}\0`).join(''))})
PATH=$path
exec -- "\${words[@]}"`;

export interface Launch extends Pick<StoredSubmission, 'command' | 'script' | 'workdir' | 'wantsPort'> {
  home: string;
  outputPath: string;
  /** Of runs before Slurm had the job. */
  earlierRuns: number;
  limitSeconds: number;
  /** Where Bursar finds Slurm's tools. */
  toolPath: string;
}

/** The batch script for a job sent through the API. It runs as the job's user, and holds nothing of the job's `env`. */
export function batchScript(launch: Launch): string {
  const { command, script, workdir, wantsPort, home, outputPath, earlierRuns, limitSeconds, toolPath } = launch;
  return [
    '#!/bin/bash',
    `path=$PATH PATH=${shellQuoted(toolPath)}`,
    `(umask 077 && : >>${shellQuoted(outputPath)}) && exec >>${shellQuoted(outputPath)} 2>&1 || exit`,
    `cd ${shellQuoted(home)} && cd -- "$(${decoding(workdir ?? '.')})" || exit`,
    `export BURSAR_RESTART_COUNT=$((${earlierRuns} + \${SLURM_RESTART_COUNT:-0}))`,
    // The limit may have changed since the job was sent, and then only Slurm knows it.
    `export BURSAR_END_TIME=$(SLURM_TIME_FORMAT=%s squeue -h -j "$SLURM_JOB_ID" -o %e)`,
    `((BURSAR_END_TIME -= ${(60 - (limitSeconds % 60)) % 60}))`,
    ...(wantsPort ? [PICK_PORT] : []),
    command ? runCommand(command) : runScript(script ?? ''),
    '',
  ].join('\n');
}
