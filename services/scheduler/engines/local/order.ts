import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { shippedFile } from '#shared/package-root.ts';
import { isRoot } from '#shared/settings.ts';
import { shellQuoted } from '#shared/shell.ts';
import { asUser } from '../as-user.ts';
import { readScript } from '../script.ts';
import type { Launch, Means } from './launch.ts';
import type { JobCgroups } from './limits.ts';
import { tmpImageOf } from './mounts.ts';

// Passed as text, since a job's user may not be able to read Bursar's own files.
const ENTER = readFileSync(shippedFile('services/scheduler/engines/local/enter.sh'), 'utf8').replace(/^#.*\n/gm, '');
export const SCRIPT_NAME = '.bursar-script';
const SMALLEST_IMAGE_KIB = 1024;

/** The host's later mounts, such as an automounted home, still arrive, and none of the job's leaves. */
const UNSHARE = ['unshare', '--pid', '--fork', '--kill-child', '--mount-proc', '--ipc', '--propagation=slave'];
const WITHOUT_ROOT = ['--user', '--map-current-user', '--keep-caps'];

/** No journal, no reserved blocks and nothing written ahead: a sparse filesystem of any size is ready at once. */
function formatCommand({ identity: { uid, gid } }: Launch, image: string, bytes: number): string[] {
  return [
    ...[
      'timeout',
      '120',
      'mkfs.ext4',
      '-q',
      '-F',
      '-m0',
      '-b4096',
      '-i32768',
      '-O',
      '^has_journal,^resize_inode,sparse_super2',
    ],
    ...['-E', `root_owner=${uid}:${gid},lazy_itable_init=1,nodiscard,num_backup_sb=0`],
    ...[image, `${Math.max(SMALLEST_IMAGE_KIB, Math.floor(bytes / 1024))}k`],
  ];
}

/** The variables that serve.sh and supervise.sh work from. They hold nothing that the job's owner wrote. */
export function orderFor(means: Means, launch: Launch, tmp: string, cgroups: JobCgroups | null): string {
  const { identity, tmpBytes, output } = launch;
  const image = means.sizedTmp === 'image' && tmpBytes !== null ? ([tmpImageOf(tmp), tmpBytes] as const) : undefined;
  const variables: Record<string, (string | number)[]> = {
    as_user: asUser(identity, []),
    isolate: means.isolates ? [...UNSHARE, ...(isRoot() ? [] : WITHOUT_ROOT)] : [],
    format_tmp: image ? formatCommand(launch, ...image) : [],
    tmp_image: image ? [image[0]] : [],
    cgroups: cgroups?.dirs ?? [],
    join: cgroups?.entrances ?? [],
    memory_counters: cgroups?.memoryCounters ?? [],
    limit_seconds: [launch.limitSeconds],
    grace_seconds: [launch.graceSeconds],
    output: [output.path],
    output_kib: [Math.floor(output.limitBytes / 1024)],
    enter: [ENTER],
  };
  return Object.entries(variables)
    .map(([name, words]) => `${name}=(${words.map(String).map(shellQuoted).join(' ')})\n`)
    .join('');
}

/** The fields for enter.sh, which are read only once the process has become the job's user. */
export function fieldsFor({ isolates }: Means, launch: Launch, tmp: string): string {
  const script = launch.script === null ? undefined : readScript(launch.script);
  const scriptPath = join(isolates ? '/tmp' : tmp, SCRIPT_NAME);
  const env: Launch['env'] = isolates ? launch.env : { TMPDIR: tmp, ...launch.env };
  const assignments = Object.keys(env).map((name, index) => `'${name.replace(/['\\]/g, '\\$&')}'=\${V${index}}`);
  const fields = [
    ...[launch.workdir, env.PATH ?? '', script ? scriptPath : '', script?.text ?? ''],
    ...[assignments.join(' '), assignments.length, ...Object.values(env)],
    ...(script ? [...script.interpreter, scriptPath] : (launch.command ?? [])),
  ];
  return fields.map((field) => `${String(field).replaceAll('\0', '')}\0`).join('');
}
