import { expect, test } from 'vitest';
import { parseNodes } from './cluster.ts';
import { readHostList, readSeconds, readTres, writeTres } from './units.ts';

test.each([
  ['4:00', 240],
  ['1:00:00', 3600],
  ['7-00:00:00', 604_800],
  ['00:00.250', 0.25],
  ['UNLIMITED', undefined],
])('%s is %s seconds', (text, seconds) => {
  expect(readSeconds(text)).toBe(seconds);
});

test('resources compare equal however Slurm prints them', () => {
  expect(writeTres(readTres('mem=1.50G,gres/gpu=1,cpu=2'))).toBe('cpu=2,gres/gpu=1,mem=1536M');
});

test('host lists expand', () => {
  expect(readHostList('gpu[08-10,12],cpu,r[1-2]n[1-2]')).toEqual(
    'gpu08 gpu09 gpu10 gpu12 cpu r1n1 r1n2 r2n1 r2n2'.split(' '),
  );
});

test("nodes are read with their GPUs and Slurm's view of their health", () => {
  const lines = [
    'a|gpu|16|1024|gpu:a100:4(S:0-1),shard:8|mixed|none|',
    'b|gpu|8|2|gpu:2|idle+drain|fan|',
    'c|cpu|8|2|(null)|down+not_responding|Not responding|',
  ];
  expect(parseNodes(lines.join('\n'))).toMatchObject([
    { name: 'a', cpus: 16, memoryBytes: 2 ** 30, gpus: 4, gpuModel: 'a100', outage: null },
    { gpus: 2, gpuModel: null, outage: { state: 'drained', reason: 'fan' } },
    { gpus: 0, outage: { state: 'down' } },
  ]);
});
