import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { course, smallSite } from './fixtures.ts';
import { jobWhen, until } from './wait.ts';

/** Room for many small jobs at once, and two GPUs. */
export const roomySite = () =>
  smallSite({
    pools: { main: { nodes: [{ name: 'box', cpus: 32, memory: '32GB', gpus: 2 }] } },
    jobTypes: {
      jupyter: { priority: 'interactive', maxRuntime: '1h', defaults: { memory: '256MB' } },
      jobs: { priority: 'batch', maxRuntime: '1h', grace: '3s', defaults: { memory: '256MB', timeLimit: '5m' } },
    },
  });

/** The command lines, or another file, of the processes that work in this directory or below. */
export const processesIn = (dir, file = 'cmdline') =>
  readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        if (!readlinkSync(`/proc/${pid}/cwd`).startsWith(dir)) return [];
        return { pid: Number(pid), line: readFileSync(`/proc/${pid}/${file}`, 'utf8').replaceAll('\0', ' ') };
      } catch {
        return [];
      }
    });

export const isRunning = (text) => processesIn('/').some(({ line }) => line.includes(text));

/** A command that no other process on the host has. */
export const uniqueSleep = () => `sleep 600.${Math.floor(Math.random() * 1e12)}`;

/** Makes the course `lab` for these students, and returns ways to run jobs in it, by default as the first. */
export async function openLab({ admin, dir }, students) {
  await admin.post('/v1/courses', course('lab', { budget: 'unlimited', students }));
  const outputOf = ({ id }) => admin.get(`/v1/jobs/${id}/output`);
  const submit = (job) =>
    admin.post('/v1/jobs', {
      user: students[0],
      account: 'lab_jobs',
      ...(typeof job === 'string' ? { script: job } : job),
    });
  const finish = async ({ id }) => ({
    ...(await jobWhen(admin, id, ({ endedAt }) => endedAt)),
    output: await outputOf({ id }),
  });
  return {
    outputOf,
    submit,
    finish,
    homeOf: (login = students[0]) => join(dir, 'storage/home', login),
    run: async (job) => finish(await submit(job)),

    /** Submits a job, and waits until it has printed "ready". */
    async start(job) {
      const submitted = await submit(job);
      await until('the job is ready', async () => (await outputOf(submitted)).includes('ready'));
      return submitted;
    },

    supervisorOf: ({ id }, runNumber = 1) =>
      Number(readFileSync(join(dir, 'runs', `${id}.${runNumber}`, 'state'), 'utf8').split(' ')[1]),
  };
}
