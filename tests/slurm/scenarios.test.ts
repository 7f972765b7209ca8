import { chmodSync, existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { removeTree, scratchDir, startBursar } from '../support/bursar.ts';
import { course, runUntilFile } from '../support/fixtures.ts';
import { startHub } from '../support/hub.ts';
import { startOnSlurm, twoGpuSite } from '../support/slurm-site.ts';
import { hostUsers } from '../support/slurm-users.ts';
import { jobWhen, until } from '../support/wait.ts';

const ENGINES = {
  async local() {
    const homes = scratchDir();
    chmodSync(homes, 0o755);
    const users = hostUsers(homes);
    const bursar = await startBursar({ site: twoGpuSite() });
    const stop = () => bursar.stop().finally(() => users.remove().finally(() => removeTree(homes)));
    return { bursar, users, stop };
  },
  async slurm() {
    const { bursar, slurm, stop } = await startOnSlurm({ site: twoGpuSite() });
    return { bursar, users: slurm.users, stop };
  },
};

const FOREVER = ['sleep', '600'];

describe.each(Object.keys(ENGINES))('on the %s engine', (engine) => {
  let site;
  let admin;
  beforeAll(async () => {
    site = await ENGINES[engine]();
    admin = site.bursar.admin;
  });
  afterEach(() => site.bursar.cancelUnfinished());
  afterAll(() => site?.stop());

  async function enrol(tag, count, changes = (_logins) => ({})) {
    const students = site.users.add(count);
    await admin.post('/v1/courses', course(tag, { students, ...changes(students) }));
    return students;
  }
  const submit = (user, account, more = {}) => admin.post('/v1/jobs', { user, account, command: FOREVER, ...more });
  const refusalOf = async (user, account, more = {}) =>
    (await admin.call('POST', '/v1/jobs', { user, account, command: FOREVER, ...more })).body.code;
  const running = async (...request) => jobWhen(admin, (await submit(...request)).id, 'running');
  const budgetOf = async (login) => (await admin.get(`/v1/users/${login}/budgets`)).items.at(-1);
  const outputOf = ({ id }) => admin.get(`/v1/jobs/${id}/output`);
  const touch = (login, name) => writeFileSync(join(site.users.homeOf(login), name), '');

  /** Waits until the second job has run, and checks that it began no sooner than the first ended. */
  async function expectInTurn(first, second) {
    const [earlier] = (await jobWhen(admin, first.id, 'completed')).runs;
    const [later] = (await jobWhen(admin, second.id, 'completed')).runs;
    expect(Date.parse(later.startedAt)).toBeGreaterThanOrEqual(Date.parse(earlier.endedAt));
  }

  test('a job runs as its user in their home, with its own environment and private output', async () => {
    const [user] = await enrol('plain', 1);
    const script =
      '\uFEFF#!/bin/sh\r\n#SBATCH --time=999\r\necho "$(id -un) $PWD $KEY [$BURSAR_SECRET$BURSAR_DIR]"\r\nexit 3\r\n';
    const failing = await submit(user, 'plain_jobs', { command: undefined, script, env: { KEY: "a 'b'\n$c" } });
    const quoting = await submit(user, 'plain_jobs', { command: ['printf', '[%s]', 'a b', '', "'$HOME'"] });

    expect(await jobWhen(admin, failing.id, 'failed')).toMatchObject({ exitCode: 3, runs: [{ node: 'gpu' }] });
    expect(await outputOf(failing)).toBe(`${user} ${site.users.homeOf(user)} a 'b'\n$c []\n`);
    expect(statSync(join(site.users.homeOf(user), `bursar-${failing.id}.out`)).mode & 0o777).toBe(0o600);
    await jobWhen(admin, quoting.id, 'completed');
    expect(await outputOf(quoting)).toBe("[a b][]['$HOME']");
  });

  test('a budget is held, spent to the second, and usable again after a top-up', async () => {
    const [user] = await enrol('spend', 1, () => ({ budget: '2s', jobTypes: { jobs: {} } }));
    expect(await refusalOf(user, 'spend', { timeLimit: '3s' })).toBe('budget_insufficient');
    const { id } = await submit(user, 'spend', { timeLimit: '2s' });
    expect(await refusalOf(user, 'spend', { timeLimit: '1s' })).toBe('budget_exhausted');

    expect((await jobWhen(admin, id, 'timeout')).runs).toMatchObject([{ outcome: 'timeout', chargedSeconds: 2 }]);
    expect(await budgetOf(user)).toMatchObject({ usedSeconds: 2, heldSeconds: 0, remainingSeconds: 0 });

    await admin.post('/v1/courses/spend/top-ups', { user, amount: '10m', reason: 'A second try' });
    const again = await submit(user, 'spend', { timeLimit: '10m', command: ['true'] });
    const [{ chargedSeconds }] = (await jobWhen(admin, again.id, 'completed')).runs;
    expect(await budgetOf(user)).toMatchObject({ heldSeconds: 0, remainingSeconds: 600 - chargedSeconds });
  });

  test('a team shares its budget, and its members run in turn', async () => {
    const [ann, ben] = await enrol('pair', 2, (logins) => ({ teams: { members: { owls: logins } } }));
    const first = await running(ann, 'pair_jobs', { command: runUntilFile('go') });
    const second = await submit(ben, 'pair_jobs', { command: ['true'] });
    expect(await budgetOf(ben)).toMatchObject({ team: 'owls', heldSeconds: 7200 });
    expect(await refusalOf(ben, 'pair_jupyter')).toBe('team_busy');
    await jobWhen(admin, second.id, ({ reason }) => /team/i.test(reason));

    touch(ann, 'go');
    await expectInTurn(first, second);
  });

  test("a user's limits hold over the pool's job types", async () => {
    const [user] = await enrol('caps', 1);
    expect(await refusalOf(user, 'caps_jobs', { resources: { gpus: 2 } })).toBe('exceeds_limit');
    const notebook = await running(user, 'caps_jupyter', { command: runUntilFile('go') });
    const batch = await submit(user, 'caps_jobs', { command: ['true'] });
    await submit(user, 'caps_jobs', { command: ['true'] });
    expect(await refusalOf(user, 'caps_jobs')).toBe('submit_limit');
    await jobWhen(admin, batch.id, ({ reason }) => /^You/.test(reason));

    touch(user, 'go');
    await expectInTurn(notebook, batch);
  });

  const checkpointing = {
    command: undefined,
    script: `#!/bin/sh
trap 'echo saved; exit 0' TERM
echo "run $BURSAR_RESTART_COUNT"
[ "$BURSAR_RESTART_COUNT" = 1 ] || { sleep 600 & wait; sleep 600; }
`,
  };

  test('a notebook preempts one batch job, which checkpoints, restarts and pays for both runs', async () => {
    const [ann, ben, cem] = await enrol('rush', 3);
    const batch = [await running(ann, 'rush_jobs', checkpointing), await running(ben, 'rush_jobs', checkpointing)];
    for (const job of batch) await until('it has begun', async () => (await outputOf(job)) === 'run 0\n');

    await jobWhen(admin, (await submit(cem, 'rush_jupyter', { command: ['true'] })).id, 'completed');
    const [victim] = await until('the victim has run again', async () => {
      const { items } = await admin.get('/v1/jobs?account=rush_jobs&state=completed');
      return items.length > 0 && items;
    });
    expect(victim.runs.map(({ outcome }) => outcome)).toEqual(['preempted', 'completed']);
    expect(await outputOf(victim)).toMatch(/^run 0\n.*saved\nrun 1\n$/s);
    const usedSeconds = victim.runs[0].chargedSeconds + victim.runs[1].chargedSeconds;
    expect(await budgetOf(victim.user)).toMatchObject({ usedSeconds, heldSeconds: 0 });
    const spared = batch.find(({ id }) => id !== victim.id);
    expect(await admin.get(`/v1/jobs/${spared.id}`)).toMatchObject({ state: 'running', runs: [{ outcome: null }] });
  });

  test("a notebook displaces its owner's batch job", async () => {
    const [user] = await enrol('mine', 1);
    const batch = await running(user, 'mine_jobs', checkpointing);
    await until('it has begun', async () => (await outputOf(batch)) === 'run 0\n');
    expect(await refusalOf(user, 'mine_jupyter')).toBe('running_limit');

    const notebook = await submit(user, 'mine_jupyter', { command: ['true'], displace: true });
    const [session] = (await jobWhen(admin, notebook.id, 'completed')).runs;
    const { runs } = await jobWhen(admin, batch.id, 'completed');
    expect(runs.map(({ outcome }) => outcome)).toEqual(['preempted', 'completed']);
    expect(Date.parse(runs[1].startedAt)).toBeGreaterThanOrEqual(Date.parse(session.endedAt));
  });

  test('each task of an array runs once and is charged', async () => {
    const [user] = await enrol('many', 1, () => ({ jobTypes: { cpu: {} } }));
    const command = ['sh', '-c', 'echo "$BURSAR_ARRAY_TASK_ID"'];
    const number = (await submit(user, 'many', { array: '4-6', command })).id.split('_')[0];
    let usedSeconds = 0;
    for (const task of [4, 5, 6]) {
      const job = await jobWhen(admin, `${number}_${task}`, 'completed');
      expect(await outputOf(job)).toBe(`${task}\n`);
      usedSeconds += job.runs[0].chargedSeconds;
    }
    expect(await budgetOf(user)).toMatchObject({ usedSeconds, heldSeconds: 0 });
  });

  test("a course's end stops its jobs, and nothing starts afterwards", async () => {
    const [user] = await enrol('last', 1);
    const first = await running(user, 'last_jobs');
    const second = await submit(user, 'last_jobs', { command: ['touch', 'ran'] });
    await admin.put('/v1/courses/last', course('last', { ends: new Date(Date.now() + 2000).toISOString() }));

    expect((await jobWhen(admin, first.id, 'cancelled')).runs).toMatchObject([{ outcome: 'cancelled' }]);
    expect((await jobWhen(admin, second.id, 'cancelled')).runs).toEqual([]);
    expect(await refusalOf(user, 'last_jobs')).toBe('access_ended');
    expect(existsSync(join(site.users.homeOf(user), 'ran'))).toBe(false);
  });

  test('JupyterHub spawns a notebook, reaches it, and stops it', async () => {
    const [user] = await enrol('lab', 1);
    const hub = await startHub({ bursar: site.bursar });
    try {
      await hub.spawn(user, { account: 'lab_jupyter' }).catch(async (cause) => {
        throw new Error(await outputOf((await admin.get(`/v1/jobs?user=${user}`)).items[0]), { cause });
      });
      const headers = { authorization: `token ${hub.token}` };
      const answer = await fetch(`${hub.url}/user/${user}/api/status`, { headers });
      expect(await answer.json()).toMatchObject({ kernels: 0 });

      const [job] = (await admin.get(`/v1/jobs?user=${user}`)).items;
      await hub.requestStop(user);
      const [{ chargedSeconds }] = (await jobWhen(admin, job.id, ({ endedAt }) => endedAt)).runs;
      expect(await budgetOf(user)).toMatchObject({ usedSeconds: chargedSeconds, heldSeconds: 0 });
    } finally {
      await hub.stop();
    }
  });
});
