import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { startBursar } from '../support/bursar.ts';
import { course } from '../support/fixtures.ts';
import { startHub } from '../support/hub.ts';
import { jobWhen, until } from '../support/wait.ts';
import {
  beginStart,
  budgetOf,
  jobsOf,
  labCourse,
  notebookSite,
  refusalOf,
  STUB_SERVER,
  serverGone,
  stopServer,
  stubEnvironment,
} from './support.ts';

const config = `${STUB_SERVER}
c.JupyterHub.allow_named_servers = True
def hurry(spawner):
    if spawner.user.name == "hasty":
        spawner.start_timeout = 3
    if spawner.user.name == "slow":
        spawner.http_timeout = 1
c.Spawner.pre_spawn_hook = hurry
`;
const gpu = { account: 'aml_jupyter' };
let bursar;
let hub;

beforeAll(async () => {
  const site = notebookSite();
  site.jobTypes.strict = { ...site.jobTypes.lab, mustState: ['cpus', 'memory'] };
  bursar = await startBursar({ site });
  await bursar.admin.post('/v1/courses', course('exact', { jobTypes: { strict: {} }, students: ['evogt'] }));
  const members = { lanterns: ['akeller', 'bmeier'], owls: ['cfrei'], hares: ['hasty'] };
  await bursar.admin.post('/v1/courses', course('aml', { name: 'R&D <b>100%</b>', teams: { members } }));
  await bursar.admin.post('/v1/courses', labCourse(['akeller', 'dhuber', 'crasher', 'slow', 'glutton', 'hoarder']));
  await bursar.admin.post('/v1/courses', { ...labCourse(['broke']), tag: 'spent', budget: '0h' });
  hub = await startHub({ bursar, config });
});
afterEach(async () => {
  await bursar.cancelUnfinished();
  await until('no server is left', async () => (await hub.api.get('/users?state=active')).length === 0);
});
afterAll(async () => {
  await hub?.stop();
  await bursar?.stop();
});

const spawnPage = async (login) => (await (await hub.login(login)).get('/hub/spawn')).body;
const radioOf = (page, account) => page.match(new RegExp(`<input[^>]*name="account" value="${account}"[^>]*>`))?.[0];

describe('the spawn page', () => {
  test('shows notebook accounts with their hours, what is free and the space at home', async () => {
    const page = await spawnPage('akeller');
    expect(radioOf(page, 'aml_jupyter')).not.toContain('disabled');
    expect(radioOf(page, 'aml_jobs')).toBeUndefined();
    for (const text of ['100 h left', 'team lanterns', 'Free now: 1 of 1 GPUs', 'Free now: 12 of 12 cores']) {
      expect(page).toContain(text);
    }
    expect(page).toContain('R&amp;D &lt;b&gt;100%&lt;/b&gt;');
    await expect.poll(() => spawnPage('akeller')).toMatch(/Your home has (20|19\.9) GB free of 20 GB/);
  });

  test("disables a course whose turn a teammate's notebook holds, and names them", async () => {
    await hub.spawn('bmeier');
    const page = await spawnPage('akeller');
    expect(radioOf(page, 'aml_jupyter')).toContain('disabled');
    expect(radioOf(page, 'lab')).toContain('checked');
    expect(page).toContain('bmeier');
    expect(page).not.toContain('name="displace"');
  });

  test.each(['stranger', 'no login@all'])('starts nothing for %s, and says why', async (name) => {
    const { status, body } = await (await hub.login(name)).get('/hub/spawn');
    expect(status).toBe(200);
    expect(body).toMatch(/is in no course with notebooks|must be a login/);
  });

  test('says that a server ran out of memory', async () => {
    await hub.requestServer('glutton', { memory: '100MB' });
    await serverGone(hub, 'glutton');
    expect(await spawnPage('glutton')).toContain('Your last server ran out of its 100 MB of memory.');
  });

  test('offers a server to a student whose home is full', async () => {
    const tomorrow = new Date(Date.now() + 86_400_000).toISOString();
    await bursar.admin.put('/v1/users/hoarder/storage/home/exception', { quota: '0GB', until: tomorrow });
    await expect.poll(() => spawnPage('hoarder')).toContain('Your home is full');
    expect(radioOf(await spawnPage('hoarder'), 'lab')).toContain('checked');
  });

  test('says why the last server ended', async () => {
    await hub.spawn('dhuber', { timeLimit: '4s' });
    await serverGone(hub, 'dhuber');
    expect(await spawnPage('dhuber')).toContain('Your last server reached its time limit of 4 s.');

    await hub.spawn('dhuber', {});
    await stopServer(hub, 'dhuber');
    expect(await spawnPage('dhuber')).toContain('Your last server was stopped through JupyterHub.');

    await hub.spawn('dhuber');
    const [{ id }] = await jobsOf(bursar, 'dhuber');
    await bursar.admin.delete(`/v1/jobs/${id}?reason=${encodeURIComponent('<i>Fan</i> repair')}`);
    await serverGone(hub, 'dhuber');
    expect(await spawnPage('dhuber')).toMatch(/Your last server was stopped\..*&lt;i&gt;Fan&lt;\/i&gt; repair/);
  });

  test('is shown, and nothing starts, when a link asks for a server', async () => {
    const before = await jobsOf(bursar, 'cfrei');
    const { body } = await (await hub.login('cfrei')).get('/hub/spawn?account=aml_jupyter');
    expect(body).toContain('A link cannot start a server');
    expect(radioOf(body, 'aml_jupyter')).toBeDefined();
    expect(await jobsOf(bursar, 'cfrei')).toEqual(before);
  });
});

describe('options', () => {
  test('go from the form into an interactive job', async () => {
    const session = await hub.login('akeller');
    await session.get('/hub/spawn');
    await session.post('/hub/spawn', { ...gpu, timeLimit: ' 20m ', gpuModel: 'rtx5060ti' });
    expect(await hub.outcome('akeller')).toMatchObject({ ready: true });
    expect((await jobsOf(bursar, 'akeller'))[0]).toMatchObject({
      ...gpu,
      priority: 'interactive',
      timeLimitSeconds: 1200,
      resources: { gpuModel: 'rtx5060ti' },
    });
    expect(await stubEnvironment(hub, 'akeller')).toMatchObject({ USER: 'akeller', BURSAR_ACCOUNT: 'aml_jupyter' });
  });

  test('include the resources that a job type wants stated', async () => {
    const session = await hub.login('evogt');
    const { body } = await session.get('/hub/spawn');
    expect(body.match(/name="(gpus|cpus|memory|tmp)"/g)).toEqual(['name="cpus"', 'name="memory"']);
    await session.post('/hub/spawn', { account: 'exact', timeLimit: '', cpus: '2', memory: '1GB' });
    expect(await hub.outcome('evogt')).toMatchObject({ ready: true });
    expect(await jobsOf(bursar, 'evogt')).toMatchObject([{ resources: { cpus: 2, memoryBytes: 1e9 } }]);
  });

  test.each([
    [{}, /Choose an account: (aml_jupyter, lab|lab, aml_jupyter)\./],
    [{ account: 'spent' }, /akeller has no account spent/],
    [{ account: '100%s' }, /akeller has no account 100%s/],
    [{ account: 'aml_jobs' }, /interactive/],
    [{ account: ['lab'] }, /account must be/],
    [{ ...gpu, timeLimit: '2h' }, /at most/],
    [{ ...gpu, timeLimit: 'soon' }, /timeLimit must be/],
    [{ ...gpu, gpuModel: 'h100' }, /h100/],
    [{ ...gpu, user: 'cfrei' }, /There is no option user/],
  ])('%j is refused with the reason', async (options, reason) => {
    const before = await jobsOf(bursar, 'akeller');
    expect(await refusalOf(hub, 'akeller', options)).toMatch(reason);
    expect(await jobsOf(bursar, 'akeller')).toEqual(before);
  });

  test("displace a team's batch job only when asked, and for that start alone", async () => {
    const batch = await bursar.admin.post('/v1/jobs', {
      user: 'bmeier',
      account: 'aml_jobs',
      command: ['sleep', '600'],
    });
    await jobWhen(bursar.admin, batch.id, 'running');
    const session = await hub.login('akeller');
    expect((await session.get('/hub/spawn')).body).toContain('name="displace" value="aml_jupyter"');
    expect(await refusalOf(hub, 'akeller', gpu)).toContain('bmeier');

    await session.post('/hub/spawn', { ...gpu, displace: 'aml_jupyter' });
    expect(await hub.outcome('akeller')).toMatchObject({ ready: true });
    const displaced = await bursar.admin.get(`/v1/jobs/${batch.id}`);
    expect(displaced).toMatchObject({ state: 'waiting', runs: [{ outcome: 'preempted' }] });

    await stopServer(hub, 'akeller');
    await jobWhen(bursar.admin, batch.id, 'running');
    expect(await refusalOf(hub, 'akeller')).toContain('bmeier');
  });
});

describe('a start', () => {
  test("that is refused gives Bursar's words on the form, in the progress, on a reload and in the API", async () => {
    const { detail } = (await budgetOf(bursar, 'broke')).refusal;
    const session = await hub.login('broke');
    expect(radioOf((await session.get('/hub/spawn')).body, 'spent')).toContain('disabled');
    const posted = await session.post('/hub/spawn', { account: 'spent' });
    // The hub shows the form again only if the refusal came within a second.
    if (posted.status !== 302) expect(posted.body).toContain(`Error: ${detail}`);
    expect((await hub.outcome('broke')).message).toBe(`Spawn failed: ${detail}`);
    expect((await session.get('/hub/spawn-pending/broke')).body).toContain(`<p>${detail}</p>`);
    expect(await refusalOf(hub, 'broke')).toBe(detail);
  });

  test('shows every viewer its place in the queue, and goes on when its turn comes', async () => {
    await hub.spawn('akeller', gpu);
    await beginStart(bursar, hub, 'cfrei');
    for (const _viewer of [1, 2]) {
      let message;
      for await ({ message } of hub.progress('cfrei')) if (message.includes('queue')) break;
      expect(message).toMatch(/^You are number 1 in the queue\..*Expected to start within (1 h|\d+ min)/);
    }
    await stopServer(hub, 'akeller');
    expect(await hub.outcome('cfrei')).toMatchObject({ ready: true });
  });

  test('can be called off while it waits, and costs nothing', async () => {
    await hub.spawn('akeller', gpu);
    const { usedSeconds } = await budgetOf(bursar, 'cfrei');
    const { id } = await beginStart(bursar, hub, 'cfrei');
    expect((await hub.requestStop('cfrei')).status).toBeLessThan(300);
    await serverGone(hub, 'cfrei');
    expect(await bursar.admin.get(`/v1/jobs/${id}`)).toMatchObject({ state: 'cancelled', runs: [] });
    expect(await budgetOf(bursar, 'cfrei')).toMatchObject({ usedSeconds, heldSeconds: 0 });
  });

  test('that waits too long says so, and leaves the queue', async () => {
    await hub.spawn('akeller', gpu);
    expect(await refusalOf(hub, 'hasty')).toBe('Your server could not start within 3 s. Try again later.');
    expect(await jobsOf(bursar, 'hasty')).toMatchObject([{ state: 'cancelled', runs: [] }]);
  });

  test('whose server dies gives the exit code and the log', async () => {
    const refusal = await refusalOf(hub, 'crasher');
    const [{ id }] = await jobsOf(bursar, 'crasher');
    expect(refusal).toMatch(new RegExp(`failed with exit code 3\\..*bursar-${id}\\.out`));
  });

  test('whose server never answers ends the job', async () => {
    expect(await refusalOf(hub, 'slow')).toContain('started but never answered');
    expect(await jobsOf(bursar, 'slow')).toMatchObject([{ state: 'cancelled' }]);
  });

  test("of a second, named server meets Bursar's limit and leaves the first alone", async () => {
    await hub.spawn('dhuber', {});
    const before = await jobsOf(bursar, 'dhuber');
    const second = 'dhuber/two; $(words)';
    expect(await refusalOf(hub, second)).toBe((await budgetOf(bursar, 'dhuber')).refusal.detail);
    expect(await jobsOf(bursar, 'dhuber')).toEqual(before);

    await stopServer(hub, 'dhuber');
    await hub.spawn(second);
    expect((await jobsOf(bursar, 'dhuber'))[0].name).toMatch(/\/two; \$\(words\)$/);
  });
});
