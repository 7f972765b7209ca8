import type { Finding } from '#api/finding.ts';
import type { Node } from '#policy/site/pools.ts';
import { sum } from '#shared/collections.ts';
import { isRoot } from '#shared/settings.ts';
import { assignDevices } from './gpus.ts';
import type { Host } from './probe.ts';

const AS_ROOT = 'Run Bursar as root, or in a privileged container.';

const ok = (subject: string, detail: string): Finding => ({ subject, level: 'ok', detail });
const warning = (subject: string, detail: string, fix: string): Finding => ({ subject, level: 'warning', detail, fix });
const because = (obstacle: string | undefined): string => (obstacle ? ` (${obstacle.trim()})` : '');

function limitFindings({ means: { cgroups }, obstacles }: Host): Finding[] {
  const subjects = { cpu: 'cores', memory: 'memory', pids: 'process count' };
  return (['cpu', 'memory', 'pids'] as const).map((controller) =>
    cgroups?.parents[controller]
      ? ok(
          subjects[controller],
          `Limited for each job by cgroup v${cgroups.version}, under ${cgroups.parents[controller]}.`,
        )
      : warning(
          subjects[controller],
          `Not limited${because(obstacles.cgroups ?? `Bursar's cgroup has no ${controller} controller`)}.`,
          'Run Bursar as root in a cgroup that it may write to, such as a systemd unit with Delegate=yes.',
        ),
  );
}

function isolationFindings({ means: { isolates, sizedTmp, cgroups }, obstacles }: Host): Finding[] {
  if (!isolates) {
    const detail =
      `Jobs see the host's /tmp and processes${because(obstacles.isolation)}. ` +
      `Each has a directory of its own, of any size, in TMPDIR.${cgroups ? '' : ' A daemon can outlive its job.'}`;
    return [warning('private /tmp', detail, AS_ROOT)];
  }
  const medium = sizedTmp === 'image' ? 'a filesystem of its own' : 'a tmpfs, which counts as its memory';
  return [
    ok('private /tmp', 'Each job has its own /tmp, /dev/shm and process list, and all its processes end with it.'),
    sizedTmp
      ? ok('/tmp size', `A job that states a size gets ${medium}.`)
      : warning(
          '/tmp size',
          `Not limited${because(obstacles.sizedTmp)}.`,
          'Install e2fsprogs and load the loop module.',
        ),
  ];
}

function gpuFindings({ gpus, failure, means, obstacles }: Host, nodes: Node[]): Finding[] {
  const findings: Finding[] = [];
  if (failure) {
    const fix = 'Repair the NVIDIA driver, then restart Bursar.';
    findings.push(
      warning('GPU driver', `nvidia-smi failed, so no GPU is handed out or guarded${because(failure)}.`, fix),
    );
  }
  if (gpus.length > 0) {
    const unguarded = `Only CUDA_VISIBLE_DEVICES keeps a job from others' GPUs${because(obstacles.isolation)}.`;
    findings.push(
      means.isolates || means.cgroups?.parents.devices
        ? ok('GPU devices', `A job can open only its own of this host's ${gpus.length}.`)
        : warning('GPU devices', unguarded, AS_ROOT),
    );
  }
  const declared = sum(nodes, (node) => node.gpus);
  const counted = declared - sum(assignDevices(nodes, gpus).values(), (devices) => devices.length);
  if (counted > 0) {
    const detail = `${counted} of the site's ${declared} GPUs ${counted === 1 ? 'has' : 'have'} no device on this host: a GPU with no device is only counted.`;
    findings.push(
      warning(
        'GPU count',
        detail,
        "That suits a rehearsal. Otherwise make the nodes' gpus and devices match nvidia-smi.",
      ),
    );
  }
  return findings;
}

/** What the local engine enforces on this host for these nodes, and what it cannot. */
export function confinementFindings(host: Host, nodes: Node[]): Finding[] {
  if (host.obstacles.launch) {
    const fix =
      "Install bash 5, coreutils and util-linux, and check that Bursar's directory is writable and has room. Then restart Bursar.";
    return [{ subject: 'jobs', level: 'error', detail: `No job can start${because(host.obstacles.launch)}.`, fix }];
  }
  return [
    isRoot()
      ? ok('own user', "Each job runs as its owner, with that person's groups and no way back to root.")
      : warning('own user', 'Without root, jobs run as the user who runs Bursar, so only admins may submit.', AS_ROOT),
    ok('time limit', 'Enforced by a supervisor for each run, even while Bursar is down.'),
    ...limitFindings(host),
    ...isolationFindings(host),
    ...gpuFindings(host, nodes),
  ];
}
