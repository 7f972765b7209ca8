import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { isRoot, startBursar } from '../support/bursar.ts';
import { discrepancies, fillPool, followJobs, openCourse, threePools } from '../support/jobs.ts';
import { jobWhen, until } from '../support/wait.ts';

let bursar;
let admin;
beforeAll(async () => {
  bursar = await startBursar({ site: threePools() });
  admin = bursar.admin;
  await fillPool(admin);
});
afterEach(async () => expect(await discrepancies(bursar)).toEqual([]));
afterAll(() => bursar?.stop());

const post = (job, headers = {}) => admin.call('POST', '/v1/jobs', job, headers);
const read = ({ id }) => admin.get(`/v1/jobs/${id}`);
const idsOf = async (api, query) => (await api.get(`/v1/jobs?${query}`)).items.map(({ id }) => id);

test("a notebook is refused for a teammate's batch job, and displace requeues that job", async () => {
  const { jobOf, start, submit, budgetOf } = await openCourse(admin, 'turns', {
    teams: { members: { owls: ['ta1', 'ta2'] } },
  });
  const batch = await start('ta1', 'solo');

  const refusal = { code: 'team_busy', jobId: batch.id, owner: 'ta1', canDisplace: true };
  expect(await post(jobOf('ta2', 'nb'))).toMatchObject({ status: 409, body: refusal });
  expect(await budgetOf('ta2', 'nb')).toMatchObject({ canStart: false, refusal });

  const notebook = await start('ta2', 'nb', { displace: true });
  expect(await read(batch)).toMatchObject({ state: 'waiting', runs: [{ outcome: 'preempted' }] });
  expect((await post(jobOf('ta1', 'nb', { displace: true }))).body).toMatchObject({
    code: 'team_busy',
    canDisplace: false,
  });

  await admin.delete(`/v1/jobs/${batch.id}`);
  await admin.delete(`/v1/jobs/${notebook.id}`);
  const next = await submit('ta1', 'nb');
  const [{ startedAt }] = (await jobWhen(admin, next.id, 'running')).runs;
  expect(startedAt >= (await read(notebook)).runs[0].endedAt).toBe(true);
});

test('of many notebooks that a team asks for at once, one is accepted', async () => {
  const { jobOf } = await openCourse(admin, 'race', { teams: { members: { owls: ['ra', 'rb'] } } });
  const answers = await Promise.all(
    Array.from({ length: 20 }, (_, index) => post(jobOf(index % 2 ? 'ra' : 'rb', 'nb'))),
  );
  expect(answers.filter(({ status }) => status === 201)).toHaveLength(1);
});

test('a dry run answers like a submit and changes nothing, and a refusal names the jobs with the hours', async () => {
  const { jobOf, submit, budgetOf } = await openCourse(admin, 'dry', { budget: '90m', students: ['dora'] });
  expect(await admin.call('POST', '/v1/jobs?dryRun=true', jobOf('dora', 'wait'))).toMatchObject({
    status: 200,
    body: { heldSeconds: 3600 },
  });
  expect(await budgetOf('dora')).toMatchObject({ heldSeconds: 0 });

  const { id } = await submit('dora', 'wait');
  expect((await post(jobOf('dora', 'wait'))).body).toMatchObject({
    code: 'budget_insufficient',
    longestTimeLimitSeconds: 1800,
    heldBy: [{ jobId: id, owner: 'dora', heldSeconds: 3600 }],
  });
  expect(await submit('dora', 'waitnb')).toMatchObject({ timeLimitSeconds: 1800 });
  expect((await budgetOf('dora')).refusal.detail).toContain(`held by job ${id} (dora, 1h)`);
});

test('bad sizes are refused, and a script is measured in bytes', async () => {
  const { jobOf } = await openCourse(admin, 'sizes', { students: ['sam'] });
  const statusOf = async (fields) =>
    (await admin.call('POST', '/v1/jobs?dryRun=true', jobOf('sam', 'wait', fields))).status;
  expect(await statusOf({ command: undefined, script: 'é'.repeat(500_000) })).toBe(200);
  expect(await statusOf({ command: undefined, script: 'é'.repeat(500_001) })).toBe(413);
  for (const fields of [
    { timeLimit: '0.1s' },
    { resources: { memory: '0B' } },
    { resources: { tmp: '0B' } },
    { array: '1-10001' },
  ]) {
    expect(await statusOf(fields), JSON.stringify(fields)).toBe(400);
  }
});

test("an array's id reads, changes and cancels all its tasks", async () => {
  const { submit, budgetOf } = await openCourse(admin, 'arr', { students: ['ari'] });
  const { id, ...array } = await submit('ari', 'wait', { array: '1-3', env: { KEY: 'secret' } });
  expect(array).toMatchObject({ heldSeconds: 3 * 3600, array: { tasks: 3, states: { waiting: 3 } } });
  expect(await idsOf(admin, `array=${id}`)).toEqual([`${id}_3`, `${id}_2`, `${id}_1`]);

  await admin.delete(`/v1/jobs/${id}_1`);
  expect(await admin.patch(`/v1/jobs/${id}`, { timeLimit: '10m' })).toMatchObject({
    state: 'waiting',
    heldSeconds: 1200,
    array: { states: { waiting: 2, cancelled: 1 } },
  });
  expect(await admin.delete(`/v1/jobs/${id}`)).toMatchObject({
    id,
    state: 'cancelled',
    array: { states: { cancelled: 3 } },
  });
  expect(await budgetOf('ari')).toMatchObject({ heldSeconds: 0, usedSeconds: 0 });
  expect(await bursar.sql('select env from scheduler.submission where number = $1', [id])).toEqual([{ env: null }]);
});

test('a changed job is admitted again, and a refused change changes nothing', async () => {
  const { submit, start, budgetOf } = await openCourse(admin, 'patch', { budget: '3h', students: ['pat'] });
  const [waiting, running] = [await submit('pat', 'wait'), await start('pat', 'run')];
  const change = ({ id }, body) => admin.call('PATCH', `/v1/jobs/${id}`, body);

  expect((await change(waiting, { timeLimit: '2h', resources: { cpus: 2 } })).body).toMatchObject({
    heldSeconds: 7200,
    resources: { cpus: 2, memoryBytes: 128e6 },
    submittedAt: waiting.submittedAt,
  });
  expect((await change(waiting, { timeLimit: '3h', name: 'x' })).body).toMatchObject({
    code: 'budget_insufficient',
    longestTimeLimitSeconds: 7200,
  });
  expect((await change(waiting, { resources: { cpus: 5 } })).body.code).toBe('never_fits');
  expect(await read(waiting)).toMatchObject({ timeLimitSeconds: 7200, name: null });
  expect((await change(running, { timeLimit: '1m' })).body.code).toBe('not_waiting');
  expect((await change(running, { name: 'renamed' })).body.name).toBe('renamed');
  expect(await budgetOf('pat')).toMatchObject({ heldSeconds: 3 * 3600 });
});

test('an Idempotency-Key makes one job, for each caller and user', async () => {
  const { jobOf, budgetOf } = await openCourse(admin, 'idem', { students: ['ida', 'ivo'] });
  const [job, key] = [jobOf('ida', 'wait'), { 'idempotency-key': 'k' }];
  const answers = await Promise.all(Array.from({ length: 10 }, () => post(job, key)));
  const reordered = await post(Object.fromEntries(Object.entries(job).reverse()), key);
  expect([...new Set([...answers, reordered].map(({ status, body }) => `${status} ${body.id}`))]).toEqual([
    `201 ${answers[0].body.id}`,
  ]);
  expect(await budgetOf('ida')).toMatchObject({ heldSeconds: 3600 });

  expect(await post({ ...job, timeLimit: '1m' }, key)).toMatchObject({
    status: 409,
    body: { code: 'idempotency_key_reused' },
  });
  expect((await post(jobOf('ivo', 'wait'), key)).status).toBe(201);
  expect((await (await bursar.as('admin')).post('/v1/jobs', job, key)).id).not.toBe(reordered.body.id);
});

test("a user sees the queue, but not others' commands, names, output or history", async () => {
  const { submit, spend } = await openCourse(admin, 'priv', { students: ['owen', 'pia'], tas: ['tara'] });
  const [done, waiting] = [await spend('owen', 1), await submit('owen', 'wait', { name: 'secret' })];
  await openCourse(admin, 'next', { students: [], tas: ['pia'] });
  const [owen, pia, tara] = await Promise.all(['owen', 'pia', 'tara'].map((login) => bursar.as('user', login)));

  expect(await owen.get(`/v1/jobs/${waiting.id}`)).toMatchObject({ name: 'secret', command: ['sleep', '600'] });
  const seen = await jobWhen(pia, waiting.id, ({ queuePosition }) => queuePosition > 0);
  expect(seen).toMatchObject({ user: 'owen', name: null, reason: expect.any(String) });
  expect(seen).not.toHaveProperty('command');
  expect(await idsOf(pia, 'user=owen')).toEqual([waiting.id]);
  expect(await idsOf(pia, 'name=secret')).toEqual([]);
  expect(await idsOf(pia, 'course=priv')).toEqual([waiting.id]);
  expect(await idsOf(tara, 'course=priv')).toEqual([waiting.id, done.id]);
  expect(await idsOf(tara, 'course=nosuch')).toEqual([]);
  expect(await idsOf(owen, 'account=priv_run&state=completed&state=timeout')).toEqual([done.id]);

  for (const [api, method, path, body] of [
    [pia, 'GET', done.id],
    [pia, 'DELETE', waiting.id],
    [tara, 'GET', `${done.id}/output`],
    [tara, 'PATCH', waiting.id, { name: 'mine' }],
  ]) {
    expect((await api.call(method, `/v1/jobs/${path}`, body)).status, `${method} ${path}`).toBe(403);
  }
  expect((await tara.delete(`/v1/jobs/${waiting.id}?reason=stuck`)).reason).toBe('Cancelled by a TA: stuck');
  expect((await pia.call('GET', '/v1/jobs/999999')).body.code).toBe('job_not_found');
});

test('a spawner starts interactive jobs alone', async () => {
  const { jobOf, budgetOf } = await openCourse(admin, 'spawn', { students: ['spike'] });
  const spawner = await bursar.as('spawner');
  expect((await spawner.call('POST', '/v1/jobs', jobOf('spike', 'wait'))).status).toBe(403);
  expect(await budgetOf('spike')).toMatchObject({ heldSeconds: 0 });
  expect((await spawner.call('POST', '/v1/jobs', jobOf('spike', 'waitnb'))).status).toBe(isRoot ? 201 : 403);
});

test('jobs and budgets come in pages', async () => {
  const { submit } = await openCourse(admin, 'pages', { students: ['paige'] });
  await submit('paige', 'wait', { array: '0-4' });
  for (const path of ['/v1/jobs?user=paige&', '/v1/users/paige/budgets?']) {
    const first = await admin.get(`${path}limit=4`);
    const second = await admin.get(`${path}limit=4&cursor=${first.next}`);
    const names = (items) => items.map(({ id, account }) => id ?? account);
    expect([first.items.length, second.next]).toEqual([4, null]);
    expect(names([...first.items, ...second.items])).toEqual(names((await admin.get(path)).items));
  }
});

test('changes are streamed, and a client that comes back gets what it missed', async () => {
  const { submit, spend } = await openCourse(admin, 'live', { students: ['lia', 'leo'] });
  const lia = await bursar.as('user', 'lia');
  const stream = await followJobs(bursar.url, lia, 'user=lia');
  expect(stream.response.headers.get('content-type')).toContain('text/event-stream');

  await spend('leo', 1);
  const { id } = await submit('lia', 'wait');
  await expect.poll(() => stream.events).toMatchObject([{ job: { id, state: 'waiting' } }]);
  stream.close();

  await admin.delete(`/v1/jobs/${id}`);
  const resumed = await followJobs(bursar.url, lia, 'user=lia', { 'last-event-id': stream.events[0].id });
  await expect.poll(() => resumed.events).toMatchObject([{ job: { id, state: 'cancelled' } }]);
  resumed.close();

  const replay = await followJobs(bursar.url, lia, 'course=live&after=0');
  await expect.poll(() => replay.events.map(({ job }) => job.user)).toEqual(['lia']);
  replay.close();
});

test('a waiting job that nobody reads is dropped free of charge, and one that is read stays', async () => {
  const { submit, budgetOf } = await openCourse(admin, 'lease', { students: ['gone', 'here'] });
  const polled = await submit('here', 'waitnb', { dropIfUnpolled: '3s' });
  const forgotten = await submit('gone', 'waitnb', { dropIfUnpolled: '3s' });
  await until('the job is dropped', async () => (await read(polled)) && (await budgetOf('gone')).heldSeconds === 0);

  expect(await read(forgotten)).toMatchObject({
    state: 'cancelled',
    reason: expect.stringContaining('nobody'),
    runs: [],
  });
  expect((await read(polled)).state).toBe('waiting');
});

test('an edit cancels the waiting jobs that it makes impossible, and never touches a running one', async () => {
  const { submit, start, edit } = await openCourse(admin, 'edits', { students: ['edda'] });
  const running = await start('edda', 'run', { timeLimit: '2h' });
  const [long, wide, modest] = [
    await submit('edda', 'wait', { timeLimit: '2h' }),
    await submit('edda', 'wait', { resources: { memory: '32GB' } }),
    await submit('edda', 'wait'),
  ];
  await edit({ jobTypes: { run: { maxRuntime: '1h' }, wait: { maxRuntime: '1h' } } });
  expect(await read(long)).toMatchObject({
    state: 'cancelled',
    reason: expect.stringContaining('may run for 1h at most'),
  });

  const site = threePools();
  site.pools.full.nodes[0].memory = '16GB';
  await admin.put('/v1/site', site);
  expect(await read(wide)).toMatchObject({ state: 'cancelled', reason: expect.stringContaining('has no node') });
  expect((await read(modest)).state).toBe('waiting');

  await edit({ budget: '1h' });
  expect(await read(modest)).toMatchObject({
    state: 'cancelled',
    reason: expect.stringContaining('budget was lowered'),
  });
  expect(await read(running)).toMatchObject({ state: 'running', reason: null, heldSeconds: 7200 });
});

test("a reservation's maxRuntime holds during its session alone", async () => {
  const { jobOf, budgetOf } = await openCourse(admin, 'exam', { students: ['eva'] });
  const exam = { name: 'Exam', account: 'exam_nb', seats: 1, starts: 'now', duration: '1h', maxRuntime: '12h' };
  const { id } = await admin.post('/v1/reservations', exam);
  const tryLong = () => admin.call('POST', '/v1/jobs?dryRun=true', jobOf('eva', 'nb', { timeLimit: '12h' }));
  expect((await tryLong()).status).toBe(200);
  expect(await budgetOf('eva', 'nb')).toMatchObject({ maxRuntimeSeconds: 12 * 3600 });

  await admin.delete(`/v1/reservations/${id}`);
  expect((await tryLong()).body.code).toBe('exceeds_limit');
});

test('the metrics count the queue, the GPUs, the refusals and the hours', async () => {
  const { jobOf, spend, start } = await openCourse(admin, 'meter', { students: ['mel'] });
  await spend('mel', 7);
  await start('mel', 'run', { resources: { gpus: 3 } });
  await post(jobOf('mel', 'nb', { array: '1-2' }));
  const waiting = await idsOf(admin, 'pool=full&priority=batch&state=waiting');

  expect((await admin.get('/metrics/scheduler')).match(/^bursar_(?!http|event)(?!\w+_bucket).*/gm)).toEqual(
    expect.arrayContaining([
      `bursar_jobs{pool="full",priority="batch",state="waiting"} ${waiting.length}`,
      'bursar_oldest_wait_seconds{pool="open",priority="interactive"} 0',
      'bursar_gpus{pool="open"} 100',
      'bursar_gpus_in_use{pool="open"} 3',
      'bursar_preemptions_total{pool="open"} 0',
      'bursar_refusals_total{code="array_not_allowed"} 1',
      'bursar_course_used_seconds{course="meter"} 7',
      expect.stringMatching(/^bursar_job_wait_seconds_count\{pool="open",priority="batch"\} [1-9]/),
    ]),
  );
});
