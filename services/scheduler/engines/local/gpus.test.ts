import { expect, test } from 'vitest';
import { readPool } from '#policy/site/pools.ts';
import { nvidiaSmiReport } from './gpus.fixtures.ts';
import { assignDevices, gpuAccess, parseGpus } from './gpus.ts';

const gpus = parseGpus(
  nvidiaSmiReport([
    { product: 'NVIDIA GeForce RTX 5060 Ti', minor: 2 },
    { product: 'NVIDIA H100 80GB HBM3', minor: 0 },
    { product: 'NVIDIA GeForce RTX 5060 Ti', minor: 1 },
  ]),
);

test('each card has its index, its own device number and a model that a site file can name', () => {
  expect(gpus.slice(0, 2)).toEqual([
    { index: 0, minor: 2, uuid: 'GPU-card-0', model: 'rtx5060ti' },
    { index: 1, minor: 0, uuid: 'GPU-card-1', model: 'h10080gbhbm3' },
  ]);
});

test.each([
  ['in order, until none is left', [{ gpus: 2 }, { gpus: 2 }, { gpus: 1 }], [[0, 1], [2], []]],
  [
    'by model',
    [
      { gpus: 1, gpuModel: 'h10080gbhbm3' },
      { gpus: 2, gpuModel: 'rtx5060ti' },
    ],
    [[1], [0, 2]],
  ],
  ['only as listed, once any node lists', [{ gpus: 1 }, { devices: [2, 7] }], [[], [2]]],
  ['to one node each', [{ devices: [0, 1] }, { devices: [1, 2] }], [[0, 1], [2]]],
  [
    'for sharing only if nobody reserves them',
    [{ sharedGpu: true }, { sharedGpu: true }, { gpus: 1 }],
    [[1], [1], [0]],
  ],
])('devices are handed out %s', (_, groups, expected) => {
  const { nodes } = readPool('main', {
    nodes: groups.map((group, n) => ({ name: `n${n}`, cpus: 1, memory: '1GB', ...group })),
  });
  const assigned = assignDevices(nodes, gpus);
  expect(nodes.map(({ name }) => assigned.get(name).map(({ index }) => index))).toEqual(expected);
});

test('a job is denied every device but its own, and a GPU that is only counted names no real one', () => {
  expect(gpuAccess(gpus, gpus.slice(1), [1])).toEqual({ visible: 'GPU-card-2', deniedMinors: [2, 0] });
  expect(gpuAccess(gpus, [], [0])).toEqual({ visible: '', deniedMinors: [2, 0, 1] });
  expect(gpuAccess([], [], [0, 3])).toEqual({ visible: '0,3', deniedMinors: [] });
});
