import { spawnSync } from 'node:child_process';
import type { Node } from '#policy/site/pools.ts';
import { errorCode } from '#shared/problem.ts';

const TIMEOUT_MS = 30_000;

export interface Gpu {
  /** As nvidia-smi counts, by PCI address. */
  index: number;
  /** Its device is /dev/nvidiaMINOR. */
  minor: number;
  uuid: string;
  /** As a site file would name it: `rtx5060ti`. */
  model: string;
}

export interface HostGpus {
  gpus: Gpu[];
  /** Why nvidia-smi, though installed, could not list them. */
  failure?: string;
}

const modelOf = (product: string): string =>
  product
    .toLowerCase()
    .replace(/\b(nvidia|geforce|tesla)\b|[^a-z0-9]/g, '')
    .slice(0, 64) || 'gpu';

/** Reads `nvidia-smi -q -x`, the only one of its formats that has the minor number on every driver. */
export function parseGpus(report: string): Gpu[] {
  return report
    .split('<gpu id=')
    .slice(1)
    .map((section, index) => {
      const field = (name: string): string => section.match(`<${name}>([^<]*)<`)?.[1] ?? '';
      const minor = Number.parseInt(field('minor_number'), 10);
      return { index, minor, uuid: field('uuid'), model: modelOf(field('product_name')) };
    });
}

export function detectGpus(): HostGpus {
  const options = { encoding: 'utf8', timeout: TIMEOUT_MS, maxBuffer: Infinity } as const;
  const { status, stdout, stderr, error } = spawnSync('nvidia-smi', ['-q', '-x'], options);
  if (status === 0) return { gpus: parseGpus(stdout) };
  // A closed directory on the PATH turns "not found" into EACCES.
  if (errorCode(error) === 'ENOENT' || errorCode(error) === 'EACCES') return { gpus: [] };
  return { gpus: [], failure: error?.message ?? `${stdout}${stderr}`.trim().split('\n')[0] };
}

/**
 * The devices behind each node's GPUs, by slot. A node with fewer devices than GPUs has the rest only counted.
 * Once any node lists its `devices`, the unlisted ones are not Bursar's. A device is reserved by one node at most.
 */
export function assignDevices(nodes: Node[], gpus: Gpu[]): Map<string, Gpu[]> {
  const unlisted = nodes.some(({ devices }) => devices) ? [] : gpus;
  const reserved = new Set<Gpu>();
  const assigned = new Map<string, Gpu[]>();
  for (const node of nodes.toSorted((a, b) => Number(a.sharedGpu) - Number(b.sharedGpu))) {
    const candidates = node.devices?.flatMap((index) => gpus[index] ?? []) ?? unlisted;
    const free = candidates.filter((gpu) => !reserved.has(gpu));
    const ofItsModel = free.filter(({ model }) => model === node.gpuModel);
    const taken = (node.devices || ofItsModel.length === 0 ? free : ofItsModel).slice(0, node.gpus);
    if (!node.sharedGpu) for (const gpu of taken) reserved.add(gpu);
    assigned.set(node.name, taken);
  }
  return assigned;
}

export interface GpuAccess {
  /** For CUDA_VISIBLE_DEVICES. UUIDs, since CUDA numbers only the devices that it can open. */
  visible: string;
  deniedMinors: number[];
}

export function gpuAccess(gpus: Gpu[], ofNode: Gpu[], slots: number[]): GpuAccess {
  const own = slots.flatMap((slot) => ofNode[slot] ?? []);
  return {
    // In a rehearsal the slots' numbers stand in, but never where they could name somebody's real device.
    visible: (gpus.length > 0 ? own.map(({ uuid }) => uuid) : slots).join(','),
    deniedMinors: gpus.flatMap((gpu) => (own.includes(gpu) || Number.isNaN(gpu.minor) ? [] : gpu.minor)),
  };
}
