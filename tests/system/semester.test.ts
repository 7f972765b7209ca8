import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startBursar } from '../support/bursar.ts';
import { course, runUntilFile, smallSite } from '../support/fixtures.ts';
import { groupsOf, inDays, logins, membersOf, metricOf } from '../support/people.ts';
import { startSmtp } from '../support/smtp.ts';
import { jobWhen, until } from '../support/wait.ts';

// One course from request to rerun. Each test is a chapter and builds on those before it.

const CLASS = logins('s', 150);
const LATE = logins('s', 3, 150);
const AML = course('aml', {
  ends: undefined,
  term: 'current',
  expected: { students: 150 },
  budget: '2h',
  jobTypes: { jobs: {}, cpu: {} },
  teams: { size: 3 },
});
const endingAt = (ends) => ({ ...AML, term: undefined, ends });

let smtp;
let bursar;
let admin;
let ta;
beforeAll(async () => {
  smtp = await startSmtp();
  const site = smallSite({ mail: { admins: ['gone@example.edu', 'desk@example.edu'] } });
  bursar = await startBursar({ site, env: { BURSAR_SMTP_URL: smtp.url, TZ: 'UTC' } });
  admin = bursar.admin;
  ta = await bursar.as('user', 'hta');
});
afterAll(async () => {
  await bursar?.stop();
  await smtp?.stop();
});

const budgetOf = async (login, account = 'aml_cpu') =>
  (await admin.get(`/v1/users/${login}/budgets`)).items.find((item) => item.account === account);
const job = (user, fields) => ({ user, account: 'aml_cpu', command: ['true'], timeLimit: '10m', ...fields });
const run = async (user, fields) => jobWhen(admin, (await admin.post('/v1/jobs', job(user, fields))).id, 'completed');
const homeOf = (login) => join(bursar.dir, 'storage/home', login);
const subjectsFor = (login) => smtp.to(`${login}@student.example.edu`).map(({ subject }) => subject);
const mailIsOut = () =>
  until(
    'all mail is out',
    async () => (await bursar.sql('select from accounts.mail where letter is not null')).length === 0,
  );

test('a request is declined, sent again and approved, while the mail server is down', async () => {
  smtp.state.isDown = true;
  const first = await ta.post('/v1/requests', { ...AML, budget: 'unlimited' });
  await admin.post(`/v1/requests/${first.id}/decline?reason=Name+a+budget`);
  const second = await ta.post('/v1/requests', AML);
  expect((await ta.post('/v1/requests', AML)).id).toBe(second.id);
  expect(await admin.post(`/v1/requests/${second.id}/approve`)).toMatchObject({ state: 'active', added: ['hta'] });
  expect((await ta.get('/v1/requests')).items).toMatchObject([
    { state: 'approved' },
    { decisionReason: 'Name a budget' },
  ]);
  await expect.poll(() => metricOf(admin, 'bursar_mail_pending')).toBe(6);

  smtp.state.isDown = false;
  await mailIsOut();
  expect(smtp.to('desk@example.edu')).toHaveLength(2);
  expect(subjectsFor('hta')).toEqual([
    '[small] Your request for aml was declined',
    '[small] Your request for aml was approved',
  ]);
});

test('150 students, the same plus 3, then the same by address: nobody is added or granted hours twice', async () => {
  expect((await ta.post('/v1/courses/aml/roster', CLASS.join('\n'))).added).toEqual(CLASS);
  const everyone = [...CLASS, ...LATE];
  expect(await ta.post('/v1/courses/aml/roster', everyone.join('\n'))).toMatchObject({
    added: LATE,
    unchanged: CLASS,
    moved: [],
  });
  const addresses = everyone.map((login) => `${login}@Student.Example.edu`.toUpperCase()).join('; ');
  expect(await ta.post('/v1/courses/aml/roster?prune=true', addresses)).toMatchObject({
    unchanged: everyone,
    diff: [],
  });

  expect((await ta.get('/v1/courses/aml/teams')).items).toHaveLength(51);
  expect(await budgetOf('s000')).toMatchObject({
    team: 'auto-1',
    grantedSeconds: 7200,
    remainingSeconds: 7200,
    canStart: true,
  });
});

test("the roster's groups move those who have run nothing", async () => {
  await run('s000');
  const { moved, conflicts } = await ta.post('/v1/courses/aml/roster', 'login,group\ns000,Lanterns\ns001,Lanterns');
  expect(moved).toEqual([{ login: 's001', from: 'auto-1', to: 'lanterns' }]);
  expect(conflicts).toEqual([{ login: 's000', reason: expect.stringContaining('has run jobs in auto-1') }]);
});

test('a student who drops out loses their jobs, and on rejoining finds the old balance and files', async () => {
  await run('s003', { command: ['sh', '-c', 'echo mine > "$HOME/notes"'] });
  const { id } = await admin.post('/v1/jobs', job('s003', { command: ['sh', '-c', 'touch begun; exec sleep 600'] }));
  await until('the job has begun', () => existsSync(join(homeOf('s003'), 'begun')));
  await ta.delete('/v1/courses/aml/members/s003');
  await jobWhen(admin, id, 'cancelled');
  const { usedSeconds } = await budgetOf('s004');
  expect(usedSeconds).toBeGreaterThan(0);

  await ta.put('/v1/courses/aml/members/s003', {});
  expect(await budgetOf('s003')).toMatchObject({ team: 'auto-2', usedSeconds, remainingSeconds: 7200 - usedSeconds });
  expect(readFileSync(join(homeOf('s003'), 'notes'), 'utf8')).toBe('mine\n');
});

test('a run under way stays with the team it began in', async () => {
  const { id } = await admin.post('/v1/jobs', job('s006', { command: runUntilFile('done') }));
  await jobWhen(admin, id, 'running');
  await ta.patch('/v1/courses/aml/teams', { moves: [{ login: 's006', team: 'auto-4' }] });
  writeFileSync(join(homeOf('s006'), 'done'), '');
  const [{ chargedSeconds }] = (await jobWhen(admin, id, 'completed')).runs;
  expect(await budgetOf('s007')).toMatchObject({ team: 'auto-3', usedSeconds: chargedSeconds });
  expect(await budgetOf('s006')).toMatchObject({ team: 'auto-4', usedSeconds: 0 });
});

test('a team that has used up its hours is told once, and gets none by regrouping', async () => {
  const pair = ['p1', 'p2'];
  await admin.post(
    '/v1/courses',
    course('lab', { budget: '2s', jobTypes: { cpu: {} }, teams: { members: { old: pair } } }),
  );
  const { id } = await admin.post(
    '/v1/jobs',
    job('p1', { account: 'lab', command: ['sleep', '600'], timeLimit: '2s' }),
  );
  await jobWhen(admin, id, 'timeout');
  await admin.patch('/v1/courses/lab/teams', { moves: pair.map((login) => ({ login, team: 'fresh' })) });
  expect(await budgetOf('p1', 'lab')).toMatchObject({ team: 'fresh', remainingSeconds: 0, canStart: false });
  await expect.poll(() => subjectsFor('p2')).toEqual(['[small] Your hours in lab are nearly used up']);
});

test('people are warned 14 and 3 days before their own end, once each', async () => {
  const ends = inDays(2);
  await admin.post('/v1/courses', course('short', { ends, students: ['w1', 'w2', 'w3'] }));
  const extendedTo = inDays(12).slice(0, 10);
  await admin.put('/v1/courses/short/members/w2', { extendedTo: `${extendedTo}T12:00:00Z` });
  await admin.put('/v1/courses/short/members/w3', { extendedTo: inDays(20) });
  // Applying the site has the service look at once, not at its next ten-minute round.
  await admin.put('/v1/site', await admin.get('/v1/site'));
  await expect.poll(() => subjectsFor('w2')).toEqual([expect.stringContaining(`short ends ${extendedTo} 1`)]);
  await mailIsOut();
  expect([subjectsFor('w1').length, subjectsFor('w3').length]).toEqual([1, 0]);
  expect(smtp.to('w1@student.example.edu')[0].message).toContain('It is your last course');
});

test('the end passes while the services are down, and every endpoint agrees afterwards', async () => {
  await admin.post(
    '/v1/courses',
    course('thesis', { kind: 'project', ends: inDays(120), students: ['s000'], jobTypes: { cpu: {} } }),
  );
  await ta.put('/v1/courses/aml/members/s009', { extendedTo: inDays(130) });
  const end = Date.now() + 3000;
  await admin.put('/v1/courses/aml', endingAt(new Date(end).toISOString()));
  await bursar.halt();
  await until('the end has passed', () => Date.now() > end);
  await bursar.resume();

  expect((await admin.call('POST', '/v1/jobs', job('s003'))).body.code).toBe('access_ended');
  expect((await admin.get('/v1/courses/aml')).state).toBe('ended');
  expect((await admin.get('/v1/courses?state=ended')).items).toMatchObject([{ tag: 'aml' }]);
  expect(await admin.get('/v1/users/s003')).toMatchObject({
    state: 'ended',
    accessEndsAt: new Date(end).toISOString(),
  });
  expect((await budgetOf('s003'))?.canStart).not.toBe(true);
  expect((await ta.call('GET', '/v1/courses/aml/members')).status).toBe(403);
  expect((await admin.call('POST', '/v1/courses/aml/roster', 'straggler')).body.code).toBe('course_ended');
  expect((await groupsOf(admin)).aml).toEqual(['s009']);
  await expect.poll(() => existsSync(homeOf('s003'))).toBe(false);
  await mailIsOut();
  expect([subjectsFor('w1').length, subjectsFor('w2').length]).toEqual([1, 1]);
});

test('a thesis keeps login and home, and an extension keeps the course', async () => {
  expect(await admin.get('/v1/users/s000')).toMatchObject({
    state: 'active',
    courses: [{ state: 'active' }, { state: 'ended' }],
  });
  expect(await admin.get('/v1/identity/passwd')).toMatch(/^s000:/m);
  expect(existsSync(homeOf('s000'))).toBe(true);
  expect([(await budgetOf('s000', 'thesis')).canStart, (await budgetOf('s009')).canStart]).toEqual([true, true]);
});

test('the date was a typo: correcting it brings members, balances and files back', async () => {
  expect(await admin.put('/v1/courses/aml', AML)).toMatchObject({ state: 'active', studentCount: 153 });
  const budget = await budgetOf('s003');
  expect([budget.canStart, budget.usedSeconds > 0]).toEqual([true, true]);
  expect(readFileSync(join(homeOf('s003'), 'notes'), 'utf8')).toBe('mine\n');
});

test("next year's course takes the tag with fresh budgets, groups and folder, and writes reach only it", async () => {
  const folder = join(bursar.dir, 'storage/courses/aml');
  writeFileSync(join(folder, 'solutions'), '');
  const oldGroup = /^aml:.*?:(\d+):/m.exec(await admin.get('/v1/identity/group'))[1];
  await admin.put('/v1/courses/aml/members/s009', { extendedTo: null });
  await admin.delete('/v1/courses/aml');

  const { id } = await ta.post('/v1/requests', AML);
  await admin.post(`/v1/requests/${id}/approve`);
  await ta.post('/v1/courses/aml/roster', 's004');
  expect(Object.keys(await membersOf(ta, 'aml'))).toEqual(['hta', 's004']);
  expect(await budgetOf('s004')).toMatchObject({ usedSeconds: 0, remainingSeconds: 7200, canStart: true });
  expect(await admin.get('/v1/identity/group')).not.toContain(`:${oldGroup}:`);
  expect([statSync(folder).isDirectory(), existsSync(join(folder, 'solutions'))]).toEqual([true, false]);
  expect((await admin.call('DELETE', '/v1/courses/aml/members/s005')).status).toBe(404);
});

test('erasing a former student leaves no trace of the login in any service, and totals stay', async () => {
  expect((await admin.call('DELETE', '/v1/users/s004')).body.code).toBe('still_a_member');
  const totals = () => bursar.sql('select id, used_seconds from scheduler.budget order by id');
  const before = await totals();
  const student = await bursar.as('user', 's003');
  await student.post('/v1/requests?reason=I+am+s003', course('own', { students: ['S003@example.edu'] }));

  await admin.delete('/v1/users/s003?reason=Asked+for+by+s003.');
  expect((await admin.call('GET', '/v1/users/s003')).status).toBe(404);
  expect((await student.call('GET', '/v1/me')).status).toBe(401);
  expect(await totals()).toEqual(before);
  const tables = await bursar.sql(
    "select schemaname || '.' || tablename as name from pg_tables where schemaname in ('accounts', 'scheduler', 'storage')",
  );
  const traces = tables.map(
    ({ name }) => `select '${name}' as name from ${name} as row where row::text ~* '\\ms003\\M'`,
  );
  await expect.poll(() => bursar.sql(traces.join(' union '))).toEqual([]);
});
