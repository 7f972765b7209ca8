const daysFromNow = (days) => new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);

const gpuJob = { gpus: 1, cpus: 1, memory: '512MB' };

/** A student cluster scaled down to one GPU. Its term moves with the calendar. */
export const smallSite = (changes = {}) => ({
  name: 'small',
  timezone: 'Europe/Zurich',
  mailDomains: ['student.example.edu', 'example.edu'],
  terms: { current: { starts: daysFromNow(-30), holidaysEnd: daysFromNow(120) } },
  pools: {
    gpu: {
      nodes: [{ name: 'gpu', cpus: 4, memory: '8GB', gpus: 1, gpuModel: 'rtx5060ti' }],
      perUser: { running: 1, submitted: 3 },
    },
    cpu: { nodes: [{ name: 'cpu', cpus: 2, memory: '8GB' }], overcommit: 6 },
  },
  jobTypes: {
    jupyter: { pool: 'gpu', priority: 'interactive', maxRuntime: '60m', perJob: gpuJob },
    jobs: {
      pool: 'gpu',
      priority: 'batch',
      maxRuntime: '7d',
      grace: '2s',
      perJob: gpuJob,
      defaults: { timeLimit: '60m' },
    },
    cpu: { pool: 'cpu', priority: 'batch', maxRuntime: '120m', grace: '1s', defaults: { memory: '256MB' } },
  },
  storage: { home: { quota: '20GB' }, scratch: { quota: '100GB' } },
  ...changes,
});

export const course = (tag, changes = {}) => ({
  tag,
  name: `Course ${tag}`,
  ends: 'never',
  budget: '100h',
  jobTypes: { jupyter: {}, jobs: {} },
  ...changes,
});

/** A command that runs until a file of this name appears in the user's home. */
export const runUntilFile = (name) => ['sh', '-c', `until [ -e "$HOME/${name}" ]; do sleep 0.05; done`];
