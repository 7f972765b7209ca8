import { expect, test } from 'vitest';
import { aCourse, accessesOf, site } from '../slurm.fixtures.ts';
import { wantedAccounts } from './accounts.ts';
import { parseAssociations } from './actual.ts';
import { commandsFor } from './commands.ts';
import { describe, diff } from './diff.ts';
import { wantedQos } from './qos.ts';
import { ration } from './ration.ts';

const wanted = (course, ...members) => [
  ...wantedQos(site, course ? [course] : []),
  ...wantedAccounts(site, course ? [course] : [], members.flat(), (_, hours) => `billing=${hours.freeMinutes}`),
];
const holding = (entries, ...foreign) => ({ entries, foreignAccounts: new Set(foreign) });
const summary = (changes) => changes.map(describe).map(({ action, kind, name }) => `${action} ${kind} ${name}`);
const callsFor = (changes) =>
  commandsFor(changes, 'c', { replaced: new Map(), last: new Map() }, 0).map(
    (command) => command.load ?? command.args.slice(1).join(' '),
  );
const settingsOf = (entries, name) => entries.find((entry) => entry.name === name).settings;

const aml = aCourse('aml');
const owl = (login, course = aml) => accessesOf(course, login, { teamName: 'owls' });
const empty = wanted();

test('a course is one load file, with limits on the accounts as they are made', () => {
  const changes = diff(wanted(aml, owl('ann'), owl('ben'), accessesOf(aml, 'ta', { budgetId: 2 })), holding(empty), []);
  const limits = "GrpTRESMins='billing=6000':QOS='bursar-gate,bursar.jobs':DefaultQOS='bursar.jobs'";
  expect(callsFor(changes)).toEqual([
    `Cluster - 'c'
Parent - 'bursar.courses.all'
Account - 'aml':Fairshare='parent'
Parent - 'aml'
Account - 'aml.owls.1':Fairshare='parent':GrpJobs='1':${limits}
Account - 'aml.ta.2':Fairshare='parent':${limits}
Parent - 'aml.owls.1'
User - 'ann'
User - 'ben'
Parent - 'aml.ta.2'
User - 'ta'
`,
  ]);
});

test('one new student is one call', () => {
  const changes = diff(wanted(aml, owl('ann'), owl('ben')), holding(wanted(aml, owl('ann'))), []);
  expect(callsFor(changes)).toEqual(['add user name=ben account=aml.owls.1 cluster=c']);
});

test("a team with two budgets has one turn, and a course's own limits get a QOS that notebooks preempt", () => {
  const course = aCourse('aml', { jobTypes: { jupyter: { budget: '5h' }, jobs: { maxRuntime: '1h' } } });
  const entries = wanted(course, owl('ann', course));
  expect(settingsOf(entries, 'aml.owls')).toMatchObject({ Parent: 'aml', GrpJobs: '1', GrpTRESMins: '' });
  expect(settingsOf(entries, 'aml.owls.1')).toMatchObject({ Parent: 'aml.owls', QOS: 'bursar-gate' });
  expect(settingsOf(entries, 'aml.owls.2').QOS).toBe('bursar-gate,bursar.jobs.aml');
  expect(settingsOf(entries, 'bursar.jobs.aml')).toMatchObject({
    MaxWall: '60',
    MaxTRESPerJob: 'gres/gpu=1,mem=24576M',
  });
  expect(settingsOf(entries, 'bursar.jupyter').Preempt).toBe('bursar.jobs,bursar.jobs.aml');
});

test('someone without hours keeps their place, and someone who is shut out loses it', () => {
  const before = wanted(aml, owl('ann'), owl('ben'));
  const refused = (login, code) => accessesOf(aml, login, { teamName: 'owls', refusal: { code } });
  const after = wanted(aml, refused('ann', 'budget_exhausted'), refused('ben', 'suspended'));
  expect(callsFor(diff(after, holding(before), []))).toEqual([
    'delete user where name=ben account=aml.owls.1 cluster=c',
  ]);
});

test('what a job still uses is closed, and removed once the job has gone', () => {
  const before = holding(wanted(aml, owl('ann'), owl('ben')));
  expect(callsFor(diff(empty, before, [{ login: 'ann', account: 'aml.owls.1', qos: 'bursar.jobs' }]))).toEqual([
    'modify user where name=ann account=aml.owls.1 cluster=c set GrpJobs=0 GrpSubmitJobs=0',
    'delete user where name=ben account=aml.owls.1 cluster=c',
  ]);
  expect(callsFor(diff(empty, before, []))).toEqual([
    'delete account where name=aml cluster=c',
    'delete account where name=aml.owls.1',
  ]);
});

test('a large course goes in one pass, and many single students over several, each with their account', () => {
  const students = Array.from({ length: 150 }, (_, budgetId) => accessesOf(aml, `s${budgetId}`, { budgetId }));
  const before = holding(wanted(aml, ...students));
  expect(ration(diff(empty, before, [])).later).toEqual([]);

  const { now, later } = ration(diff(wanted(aml), before, []));
  const named = (changes, kind) =>
    changes.filter((change) => change.kind === kind).map(({ name }) => name.split('@').at(-1));
  expect(named(now, 'account')).toEqual(named(now, 'member'));
  expect(named(later, 'member')).toHaveLength(50);
});

test("an account that is not Bursar's is reported, and nothing is put under it", () => {
  expect(summary(diff(wanted(aml, owl('ann')), holding(empty, 'aml'), []))).toEqual(['conflict account aml']);
});

test("only the tree under Bursar's root counts as its own", () => {
  const rows = [
    'root|||1',
    'bursar.courses.all||root|1',
    'aml||bursar.courses.all|parent',
    'aml|ann||1',
    'x.y.1||root|1',
    'x.y.1|ann||1',
  ];
  const { entries, foreignAccounts } = parseAssociations(rows.join('\n'));
  expect(entries.map(({ name }) => name)).toEqual(['bursar.courses.all', 'aml', 'ann@aml']);
  expect([...foreignAccounts]).toEqual(['root', 'x.y.1']);
});

test('a reservation that is over is left to Slurm', () => {
  const lab = holding([{ kind: 'reservation', name: 'bursar.1.0', settings: { EndTime: '1970-01-01T00:01:00' } }]);
  expect(summary(diff([], lab, [], 59_000))).toEqual(['remove reservation bursar.1.0']);
  expect(diff([], lab, [], 60_000)).toEqual([]);
});

test('a limit that is no longer wanted is cleared, and like changes share a call', () => {
  const account = (name, GrpTRESMins) => ({ kind: 'account', name, settings: { GrpTRESMins } });
  const before = holding([account('a', 'node=5'), account('b', 'node=7')]);
  const changes = diff([account('a', 'billing=9'), account('b', 'billing=9')], before, []);
  expect(summary(changes)).toEqual(['change budget a', 'change budget b']);
  expect(callsFor(changes)).toEqual(['modify account where name=a,b cluster=c set GrpTRESMins=billing=9,node=-1']);
});
