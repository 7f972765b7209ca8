import { readFileSync, rmSync } from 'node:fs';
import { until } from '../../support/wait.ts';

// What both sides are given.

export const STUDENTS = Array.from({ length: 1000 }, (_, index) => `student${index}`);
export const TEAMS = Array.from({ length: 250 }, (_, index) => [`t${index}`, STUDENTS.slice(index * 4, index * 4 + 4)]);
export const LAUNCHES = 7;
export const TRIVIAL_JOBS = 192;
export const SLOTS = 32;

const type = { pool: 'main', maxRuntime: '7d', grace: '1s', defaults: { timeLimit: '1h', memory: '1GB' } };
export const site = {
  name: 'bench',
  timezone: 'Europe/Zurich',
  pools: { main: { nodes: [{ name: 'n', count: 4, cpus: SLOTS / 4, memory: '64GB', gpus: 2, gpuModel: 'any' }] } },
  jobTypes: { jupyter: { ...type, priority: 'interactive' }, jobs: { ...type, priority: 'batch' } },
};

export const stampScript = (file) => `date +%s%6N > ${file}`;

/** Milliseconds from the start of `submit` until the job itself read the clock. */
export async function submitToRunning(file, submit) {
  rmSync(file, { force: true });
  const start = performance.timeOrigin + performance.now();
  await submit();
  return (await until('the job has run', () => Number(readFileSync(file, 'utf8')))) / 1000 - start;
}
