import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { admit } from './admit.ts';
import { refusalOf } from './check.ts';
import { withHolders } from './hours.ts';
import { HOUR, jobWith, NOW, runningFor, SESSION, siteWith, standingWith } from './standing.fixtures.ts';
import { pursesOf } from './standing.ts';

const decide = (request, circumstances = {}) =>
  admit({ login: 'anna', account: 'aml_jobs', resources: {}, ...request }, standingWith(circumstances), NOW);

const notebook = { account: 'aml_jupyter' };
const displacing = { ...notebook, displace: true };
const overQuota = { area: 'home', usedBytes: 21e9, quotaBytes: 20e9 };
const waiting = (count) => Array.from({ length: count }, (_, index) => jobWith({ id: `w${index}` }));
const running = (id, changes = {}, minutes = 10) => jobWith({ id, ...runningFor(minutes), ...changes });
const limitedTo = (perUser) => siteWith({ perUser });
const inAnHour = new Date(NOW.getTime() + 3_600_000);

describe('refusals', () => {
  test.for([
    ['not_a_member', /no account aml_x. Use one of aml_jupyter, aml_jobs/, { account: 'aml_x' }, {}],
    ['not_a_member', /Ask a TA to add you/, {}, { member: { leftAt: NOW } }],
    ['access_ended', /ended on 2027-03-01 10:00/, {}, { course: { endsAt: NOW } }],
    ['suspended', /Your access is suspended/, {}, { person: { suspended: true } }],
    ['suspended', /aml is suspended/, {}, { course: { suspended: true } }],
    ['identity_pending', /does not know the login anna/, {}, { person: { uid: null } }],
    ['no_team', /in none yet/, {}, { member: { teamId: null } }],
    ['forbidden', /interactive jobs only/, { interactiveOnly: true }, {}],
    ['over_quota', /home holds 21GB and its quota is 20GB/, {}, { overQuota }],
    ['resources_required', /Add resources.memory and timeLimit/, { account: 'aml_strict', resources: { cpus: 1 } }, {}],
    ['array_not_allowed', /interactive sessions/, { ...notebook, tasks: 1 }, {}],
    ['exceeds_limit', /may run for 1h at most/, { ...notebook, timeLimitSeconds: HOUR + 1 }, {}],
    ['exceeds_limit', /may have 2 GPUs at most/, { resources: { gpus: 3 } }, { site: limitedTo({ gpus: 2 }) }],
    ['exceeds_limit', /Nobody may run/, {}, { site: limitedTo({ running: 0 }) }],
    [
      'exceeds_limit',
      /may use only gtx/,
      { resources: { gpuModel: 'rtx' } },
      { settings: { jobTypes: { jobs: { gpuModels: ['gtx'] } } } },
    ],
    ['never_fits', /no node .* 3 gtx GPUs. Its nodes have 16 cores/, { resources: { gpus: 3, gpuModel: 'gtx' } }, {}],
    ['never_fits', /no node .* 17 cores/, { resources: { cpus: 17 } }, { site: siteWith({ overcommit: 6 }) }],
    ['never_fits', /runs on one node/, { resources: { nodes: 2 } }, {}],
    ['never_fits', /only 3 nodes/, { resources: { nodes: 4 } }, { site: siteWith({}, { engine: 'slurm' }) }],
    ['pool_unavailable', /no known nodes/, {}, { site: siteWith({ nodes: [] }, { engine: 'slurm' }) }],
    ['submit_limit', /may have 3 jobs .* you have 3/, {}, { jobs: waiting(3) }],
    ['submit_limit', /array of 3 does not fit/, { tasks: 3 }, { jobs: waiting(1) }],
    ['budget_exhausted', /Your team owls has no hours left/, notebook, { budget: { usedSeconds: 10 * HOUR } }],
    ['budget_exhausted', /no hours left/, {}, { budget: { usedSeconds: 99 * HOUR } }],
    ['budget_insufficient', /time limit of 5h or less/, { timeLimitSeconds: 6 * HOUR, resources: { gpus: 2 } }, {}],
    ['budget_insufficient', /time limit of 3h 20m or less/, { timeLimitSeconds: 4 * HOUR, tasks: 3 }, {}],
  ])('%s: %s', ([code, detail, request, circumstances]) => {
    expect(decide(request, circumstances)).toMatchObject({ code, detail: expect.stringMatching(detail) });
  });

  test('the jobs that hold the hours are named, and the rest is summed up', () => {
    const refusal = decide({}, { budget: { heldSeconds: 10 * HOUR } });
    expect(withHolders(refusal, [{ jobId: '7', owner: 'ben', heldSeconds: 6 * HOUR }]).detail).toContain(
      'held by job 7 (ben, 6h) and others (4h)',
    );
  });
});

describe('what is accepted', () => {
  const slurm = { site: siteWith({}, { engine: 'slurm' }) };
  const exam = { runtimeExceptions: [{ jobType: 'jupyter', maxRuntimeSeconds: 3 * HOUR }] };
  const lowered = { settings: { jobTypes: { jobs: { perJob: { memory: '4GB' }, gpuModels: ['gtx'] } } } };
  test.for([
    ['defaults come first', {}, {}, { timeLimitSeconds: HOUR, resources: { gpus: 1, cpus: 2, memoryBytes: 24e9 } }],
    [
      "then one core, no GPU and a core's share",
      { account: 'aml_free' },
      { settings: { budget: 'unlimited' } },
      { timeLimitSeconds: 24 * HOUR, resources: { gpus: 0, cpus: 1, memoryBytes: 8e9 } },
    ],
    ["a course's limit caps the site's default", {}, lowered, { resources: { memoryBytes: 4e9 } }],
    [
      'a GPU model implies a GPU',
      { account: 'aml_free', timeLimitSeconds: 1, resources: { gpuModel: 'rtx' } },
      {},
      { resources: { gpus: 1 } },
    ],
    ['the hold is the limit times the GPUs', { resources: { gpus: 4 } }, {}, { holdSeconds: 4 * HOUR }],
    ['on all its nodes', { resources: { gpus: 4, nodes: 2 } }, slurm, { holdSeconds: 8 * HOUR }],
    ['a notebook is shortened', notebook, { budget: { usedSeconds: 10 * HOUR - 90 } }, { timeLimitSeconds: 90 }],
    ['a notebook starts over quota', notebook, { overQuota }, { timeLimitSeconds: HOUR }],
    ['a reservation replaces maxRuntime', notebook, exam, { timeLimitSeconds: 3 * HOUR }],
    [
      'a personal end outlasts the course',
      {},
      { course: { endsAt: NOW }, member: { extendedTo: inAnHour } },
      { displaced: [] },
    ],
    ['a batch job waits for its turn', {}, { jobs: [running('7'), running('8', { login: 'ben' })] }, { displaced: [] }],
    [
      'a waiting batch job holds no slot',
      notebook,
      { jobs: [jobWith({ login: 'ben' }), ...waiting(2)] },
      { displaced: [] },
    ],
    [
      'nor does a job that is being stopped',
      notebook,
      { site: limitedTo({ running: 1, submitted: 1 }), jobs: [running('7', { stopRequest: 'cancelled' })] },
      { displaced: [] },
    ],
  ])('%s', ([, request, circumstances, expected]) => {
    expect(decide(request, circumstances)).toMatchObject(expected);
  });
});

describe('an interactive job and its slot', () => {
  test("the refusal names the job, its owner and its end, in the site's time", () => {
    expect(decide(notebook, { jobs: [running('7', { login: 'ben' }, 20)] })).toMatchObject({
      code: 'team_busy',
      detail: expect.stringContaining('ben has job 7, which ends by 2027-03-01 10:40'),
      facts: { jobId: '7', owner: 'ben', endsAt: new Date('2027-03-01T09:40:00Z'), canDisplace: true },
    });
  });

  const fillsNode = { resources: { ...jobWith().resources, gpus: 4 } };
  test.for([
    ["one's own batch job", { jobs: [running('7')] }, 'running_limit', ['7']],
    ['and two more waiting', { jobs: [running('7'), ...waiting(2)] }, 'running_limit', ['7']],
    ['three waiting batch jobs', { jobs: waiting(3) }, 'submit_limit', []],
    [
      "a teammate's batch jobs",
      { jobs: [running('7', { login: 'ben' }), running('8', { login: 'ben', pool: 'cpu' })] },
      'team_busy',
      ['7', '8'],
    ],
    [
      'the younger of two',
      { site: limitedTo({ gpus: 2 }), jobs: [running('7', {}, 5), running('8', {}, 50)] },
      'running_limit',
      ['7'],
    ],
    ['a total of cores', { site: limitedTo({ cpus: 3 }), jobs: [running('7')] }, 'running_limit', ['7']],
    ['a total of memory', { site: limitedTo({ memory: '47GB' }), jobs: [running('7')] }, 'running_limit', ['7']],
    [
      'a full node at the cap',
      { site: limitedTo({ nodes: 1 }), jobs: [running('7', fillsNode)] },
      'running_limit',
      ['7'],
    ],
  ])('%s can be displaced', ([, circumstances, code, displaced]) => {
    expect(decide(notebook, circumstances)).toMatchObject({ code, facts: { canDisplace: true } });
    expect(decide(displacing, circumstances)).toMatchObject({ displaced });
  });

  test.for([
    ['a running notebook', { jobs: [running('7', SESSION)] }, 'running_limit'],
    ['a waiting notebook', { jobs: [jobWith(SESSION)] }, 'running_limit'],
    ["a teammate's waiting notebook", { jobs: [jobWith({ ...SESSION, login: 'ben' })] }, 'team_busy'],
  ])('%s cannot', ([, circumstances, code]) => {
    for (const request of [notebook, displacing]) {
      expect(decide(request, circumstances)).toMatchObject({ code, facts: { canDisplace: false } });
    }
  });

  test('displace is not offered to someone without hours', () => {
    const broke = { jobs: [running('7')], budget: { heldSeconds: 10 * HOUR } };
    expect(decide(notebook, broke).facts.canDisplace).toBe(false);
  });

  test('someone at the node cap may still use the room on their own node', () => {
    expect(decide(displacing, { site: limitedTo({ nodes: 1 }), jobs: [running('7')] }).displaced).toEqual([]);
  });

  test('what is displaced is enough, and none of it is needless', async () => {
    const limits = fc.record({ running: fc.integer({ min: 1, max: 5 }), gpus: fc.integer({ min: 1, max: 8 }) });
    await fc.assert(
      fc.property(limits, fc.array(fc.integer({ min: 0, max: 3 }), { maxLength: 6 }), (perUser, gpuCounts) => {
        const jobs = gpuCounts.map((gpus, index) =>
          running(`${index}`, { resources: { ...jobWith().resources, gpus } }, index),
        );
        const { displaced } = decide(displacing, { site: limitedTo(perUser), jobs });
        const fitsWithout = (gone) => {
          const left = gpuCounts.filter((_, index) => !gone.includes(`${index}`));
          return left.length < perUser.running && left.reduce((a, b) => a + b, 1) <= perUser.gpus;
        };
        expect(fitsWithout(displaced)).toBe(true);
        for (const id of displaced) expect(fitsWithout(displaced.filter((other) => other !== id))).toBe(false);
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

test('no accepted job holds more than remains, and the limit that a refusal offers is the longest that fits', async () => {
  const small = (max) => fc.integer({ min: 1, max });
  await fc.assert(
    fc.property(small(36_000), small(20_000), small(4), small(3), (remaining, timeLimitSeconds, gpus, tasks) => {
      const ask = (seconds) =>
        decide(
          { timeLimitSeconds: seconds, resources: { gpus }, tasks },
          { budget: { usedSeconds: 36_000 - remaining } },
        );
      const longest = ask(timeLimitSeconds).facts?.longestTimeLimitSeconds;
      if (longest !== 0) expect(ask(longest ?? timeLimitSeconds).holdSeconds * tasks).toBeLessThanOrEqual(remaining);
      if (longest !== undefined) expect(ask(longest + 1).code).toBe('budget_insufficient');
    }),
    { seed: 2, numRuns: 300 },
  );
});

test('the budget check passes an account whose jobs must state their needs, and still sees its other limits', () => {
  const codes = (standing) => pursesOf(standing).map((purse) => refusalOf(purse, standing, NOW)?.code);
  expect(codes(standingWith())).toEqual([undefined, undefined, undefined, undefined]);
  expect(codes(standingWith({ overQuota }))).toEqual([undefined, 'over_quota', 'over_quota', 'over_quota']);
});

test('a reused tag means the newest course', () => {
  const standing = standingWith();
  standing.seats.push(...standingWith({ course: { id: 0, endsAt: NOW } }).seats);
  expect(pursesOf(standing).map(({ seat }) => seat.course.id)).toEqual([1, 1, 1, 1]);
});
