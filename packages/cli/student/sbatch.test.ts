import { expect, test } from 'vitest';
import { readDirectives } from './sbatch.ts';

const read = (...lines) => readDirectives(['#!/bin/bash', ...lines, 'python train.py'].join('\n'));

test.each([
  ['--time=90', { timeLimit: '5400s' }],
  ['-t 1:30', { timeLimit: '90s' }],
  ['-t01:30:05', { timeLimit: '5405s' }],
  ['--time 2-12', { timeLimit: '216000s' }],
  ['--time=1-0:30', { timeLimit: '88200s' }],
  ['--job-name="big # run" -A aml_jobs # a comment', { name: 'big # run', account: 'aml_jobs' }],
  ['--array=0-100:10 --chdir=work', { array: '0-100:10', workdir: 'work' }],
  ['--mem=4096 --tmp=2G', { resources: { memory: '4096MiB', tmp: '2048MiB' } }],
  ['--mem-per-cpu=2gb -c 3', { resources: { memory: '6144MiB', cpus: 3 } }],
  ['--gres=gpu', { resources: { gpus: 1 } }],
  ['--gres=gpu:2', { resources: { gpus: 2 } }],
  ['--gres=gpu:rtx5060ti', { resources: { gpus: 1, gpuModel: 'rtx5060ti' } }],
  ['--gpus=1080ti:2 --ntasks=1', { resources: { gpus: 2, gpuModel: '1080ti' } }],
])('#SBATCH %s', (options, expected) => {
  expect(read(`#SBATCH ${options}`)).toEqual({ job: { resources: {}, ...expected }, ignored: [] });
});

test('what cannot be honoured is named with its line, and the rest is kept', () => {
  const { job, ignored } = read(
    '#SBATCH -pgpu --mail-type=END -c 2',
    '#SBATCH --ntasks=8 --mem=0',
    '#SBATCH -a 1-9%2',
    '##SBATCH -c 9',
    'cd x',
    '#SBATCH -c 4',
  );
  expect(job).toEqual({ array: '1-9', resources: { cpus: 2 } });
  expect(ignored).toEqual([
    'line 2: -p gpu',
    'line 2: --mail-type END',
    'line 3: --ntasks 8',
    'line 3: --mem 0',
    'line 4: the limit after % in -a 1-9%2',
    'line 7: #SBATCH -c 4 (it comes after the first command)',
  ]);
});

test('an open quote is an error', () => {
  expect(() => read('#SBATCH -J "unfinished')).toThrow('Line 2 has a quote that is not closed.');
});
