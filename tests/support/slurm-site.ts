import { startBursar } from './bursar.ts';
import { course, smallSite } from './fixtures.ts';
import { startSlurm } from './slurm.ts';
import { until } from './wait.ts';

/** The small site with a second GPU, so that a limit can be told from a full pool. */
export function twoGpuSite() {
  const site = smallSite();
  site.pools.gpu.nodes[0].gpus = 2;
  return site;
}

/** Waits until a sync that began after this call has found nothing left to do. */
export function synced({ admin }) {
  const since = new Date().toISOString();
  return until('Slurm is in sync', async () => {
    const engine = await admin.get('/v1/engine');
    if (engine.inSync && (engine.engine === 'local' || engine.lastSyncAt > since)) return engine;
    throw new Error(JSON.stringify(engine));
  });
}

/** Bursar on a Slurm cluster of its own, with what tests of the two together need. */
export async function startOnSlurm({ env = {}, ...options }) {
  const slurm = await startSlurm(options);
  const bursar = await startBursar({ site: slurm.site, env: { ...slurm.env, ...env } }).catch(async (error) => {
    await slurm.stop();
    throw error;
  });
  const { admin } = bursar;
  const accountsOf = async (login) =>
    (await slurm.run('sshare', '-nPU', `--users=${login}`, '-o', 'account')).split(/\s+/).filter(Boolean);

  return {
    slurm,
    bursar,
    accountsOf,

    /** Creates a course, and waits until Slurm knows each of these logins in it. */
    async createCourse(tag, logins, changes = {}) {
      await admin.post('/v1/courses', course(tag, { students: logins, ...changes }));
      for (const login of logins) {
        await until(`${login} is in ${tag}`, async () =>
          (await accountsOf(login)).some((name) => name.startsWith(`${tag}.`)),
        );
      }
    },

    /** Sends a shell command straight to Slurm, which must accept it, and gives Slurm's id. */
    async sbatch(login, options, command) {
      const { code, stdout, stderr } = await slurm.as(
        login,
        'sbatch',
        '--parsable',
        ...options.split(' '),
        '--wrap',
        command,
      );
      if (code !== 0) throw new Error(`sbatch ${options}: ${stderr}`);
      return stdout;
    },

    /** Waits until the API shows the job that has this id in Slurm, in this state if one is given. */
    jobOf: (engineId, state = undefined) =>
      until(`Slurm's job ${engineId} is ${state ?? 'known'}`, async () => {
        const job = (await admin.get('/v1/jobs?limit=1000')).items.find((each) => each.engineId === engineId);
        if (job && job.state === (state ?? job.state)) return job;
        throw new Error(`Last seen: ${JSON.stringify(job)}`);
      }),

    async stop() {
      await bursar.stop().finally(slurm.stop);
    },
  };
}
