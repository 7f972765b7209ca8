import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { smallSite } from '../support/fixtures.ts';
import { startOnSlurm } from '../support/slurm-site.ts';
import { jobWhen, until } from '../support/wait.ts';

// A cluster with jobs on several nodes, a GPU that nobody reserves, and a half-life of one minute.
let site;
let slurm;
let admin;
beforeAll(async () => {
  const node = { cpus: 2, memory: '1GB', gpuModel: 'a2' };
  const document = smallSite({
    slurm: { syncEvery: '5s' },
    pools: {
      pair: { nodes: [{ ...node, name: 'pair', count: 2, gpus: 30 }] },
      shared: { nodes: [{ ...node, name: 'shared', gpus: 1, sharedGpu: true }], overcommit: 2 },
      varied: { nodes: ['old', 'new'].map((name) => ({ ...node, name, gpus: 1, gpuModel: name })) },
    },
    jobTypes: {
      wide: { pool: 'pair', maxRuntime: '1h' },
      debug: { pool: 'shared', maxRuntime: '1h' },
      any: { pool: 'varied', maxRuntime: '1h' },
    },
  });
  site = await startOnSlurm({ site: document, conf: ['PriorityDecayHalfLife=1', 'PriorityCalcPeriod=1'] });
  ({ slurm } = site);
  ({ admin } = site.bursar);
});
afterEach(() => site.bursar.cancelUnfinished());
afterAll(() => site?.stop());

async function student(tag, jobType, budget = '100h') {
  const [user] = slurm.users.add(1);
  await site.createCourse(tag, [user], { budget, jobTypes: { [jobType]: {} } });
  const submit = (more) =>
    admin.post('/v1/jobs', { user, account: tag, command: ['sleep', '600'], timeLimit: '1m', ...more });
  return { user, submit };
}
const elapsedOf = async ({ engineId }) => Number(await slurm.run('sacct', '-nX', '-j', engineId, '-o', 'elapsedraw'));
const nodesOf = async (pool) => (await admin.get(`/v1/nodes?pool=${pool}`)).items;

test('a job on two nodes runs on both, and pays for the GPUs of both', async () => {
  const { user, submit } = await student('span', 'wide');
  const command = ['srun', 'sh', '-c', 'sleep 1; echo "$SLURMD_NODENAME $CUDA_VISIBLE_DEVICES"'];
  const sent = await submit({ command, resources: { nodes: 2, gpus: 2 } });
  expect(sent.heldSeconds).toBe(4 * 60);
  const direct = await site.sbatch(user, '-A span -t 1 -N 2 --gres=gpu:2 --mem=10 --begin=now+3', 'sleep 1');

  for (const job of [await jobWhen(admin, sent.id, 'completed'), await site.jobOf(direct, 'completed')]) {
    expect(job).toMatchObject({
      resources: { nodes: 2, gpus: 2 },
      runs: [{ chargedSeconds: 4 * (await elapsedOf(job)) }],
    });
  }
  const lines = (await admin.get(`/v1/jobs/${sent.id}/output`)).trim().split('\n').sort();
  expect(lines).toEqual((await nodesOf('pair')).map(({ name }) => expect.stringMatching(`^${name} \\d+,\\d+$`)));
});

test('a job on two nodes without GPUs may hold all of a budget, shows on both, and is lost with either', async () => {
  const { submit } = await student('cores', 'wide', '10m');
  const { id } = await submit({ timeLimit: '10m', resources: { nodes: 2 } });
  await jobWhen(admin, id, 'running');
  await expect.poll(() => nodesOf('pair')).toMatchObject(Array(2).fill({ state: 'busy', used: { cpus: 1 } }));
  expect((await admin.get('/v1/pools')).items[0]).toMatchObject({ name: 'pair', runningJobs: 1, used: { cpus: 2 } });

  const [, second] = await nodesOf('pair');
  await admin.post(`/v1/nodes/${second.name}/fail`);
  expect((await jobWhen(admin, id, 'waiting')).runs).toMatchObject([{ outcome: 'lost', chargedSeconds: 0 }]);
  await admin.post(`/v1/nodes/${second.name}/resume`);
  await jobWhen(admin, id, 'running');
});

test('jobs share one GPU and overcommitted cores, also a job that asks for the GPU while it waits', async () => {
  const { submit } = await student('share', 'debug');
  const jobs = [];
  for (const gpus of [1, 1, 1, 1])
    jobs.push(await jobWhen(admin, (await submit({ resources: { gpus } })).id, 'running'));
  expect(await nodesOf('shared')).toMatchObject([
    { sharedGpu: true, gpuModel: 'a2', runningJobs: 4, free: { gpus: 1 } },
  ]);

  const late = await submit({ command: ['sh', '-c', 'printenv CUDA_VISIBLE_DEVICES || echo all'] });
  const { engineId } = await jobWhen(admin, late.id, (job) => job.engineId);
  await admin.patch(`/v1/jobs/${late.id}`, { timeLimit: '7m', resources: { gpus: 1 } });
  await expect.poll(() => slurm.run('squeue', '-h', '-j', engineId, '-o', '%l')).toBe('7:00');
  await admin.delete(`/v1/jobs/${jobs[0].id}`);
  await jobWhen(admin, late.id, 'completed');
  expect(await admin.get(`/v1/jobs/${late.id}/output`)).toBe('all\n');
});

test('a waiting job that is changed to another model of GPU runs on that', async () => {
  const { submit } = await student('model', 'any');
  const resources = { gpus: 1, gpuModel: 'new' };
  await jobWhen(admin, (await submit({ resources })).id, 'running');
  const { id } = await submit({ resources, command: ['true'] });
  await jobWhen(admin, id, ({ engineId }) => engineId);
  await admin.patch(`/v1/jobs/${id}`, { resources: { gpuModel: 'old' } });
  expect((await jobWhen(admin, id, 'completed')).runs).toMatchObject([{ node: 'old' }]);
});

test('on a cluster that keeps its decay, doctor warns, and the limit falls with the counter', async () => {
  const { findings } = await admin.get('/v1/engine');
  expect(findings.filter(({ level }) => level !== 'ok').map(({ subject }) => subject)).toEqual([
    'PriorityDecayHalfLife',
  ]);

  const { user, submit } = await student('decay', 'wide', '90m');
  const [account] = await site.accountsOf(user);
  // A second on all of these GPUs is a minute of hours.
  const { id } = await submit({ command: ['sleep', '6'], resources: { nodes: 2, gpus: 30 } });
  const spent = (await jobWhen(admin, id, 'completed')).runs[0].chargedSeconds / 60;
  async function books() {
    const line = await slurm.run('sshare', '-nP', '-A', account, '-o', 'grptresmins,grptresraw');
    const [limit, counted] = [...line.matchAll(/billing=(\d+)/g)].map(([, minutes]) => Number(minutes));
    return { counted, room: limit - counted };
  }
  await until('Slurm has let the usage decay', async () => (await books()).counted <= spent / 2, 150_000);
  await expect.poll(async () => (await books()).room).toBe(90 - spent);
});
