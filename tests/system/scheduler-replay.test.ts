import { afterAll, beforeAll, expect, test } from 'vitest';
import { adoptJobs } from '#services/scheduler/jobs/adopt.ts';
import { endRuns, startRuns } from '#services/scheduler/jobs/runs.ts';
import { migrations } from '#services/scheduler/migrations.ts';
import { PolicyCache } from '#services/scheduler/policy.ts';
import { applyState } from '#services/scheduler/state.ts';
import { openDatabase } from '#shared/db/database.ts';
import { migrate } from '#shared/db/migrate.ts';
import { startBursar } from '../support/bursar.ts';
import { course } from '../support/fixtures.ts';
import { threePools } from '../support/jobs.ts';
import { seeded } from '../support/random.ts';

// These call the scheduler's own functions on a schema of their own, since the API cannot reorder or race events.

let bursar;
let db;
beforeAll(async () => {
  bursar = await startBursar({ site: threePools() });
  db = openDatabase(bursar.databaseUrl, 'replay', console);
  await migrate(db, 'replay', migrations);
});
afterAll(async () => {
  await db?.destroy();
  await bursar?.stop();
});

const now = new Date();
const settings = course('aml', { budget: '1000s', teams: {}, jobTypes: { run: {}, nb: {} } });

/** An event that puts members in teams. Member 1 is the person p1. */
const placing = (version, teamOf) => ({
  site: { id: 1, version: 1, document: threePools(), loginGid: 1 },
  courses: [
    { id: 1, version: 1, tag: 'aml', settings, bareJobType: null, endsAt: null, suspended: false, gid: 1, taGid: 2 },
  ],
  teams: [...new Set(Object.values(teamOf))].map((id) => ({ id, version: 1, courseId: 1, name: `t${id}`, gid: id })),
  people: Object.keys(teamOf).map((id) => ({
    id: +id,
    version: 1,
    login: `p${id}`,
    uid: +id,
    gid: +id,
    hostHome: null,
    erased: false,
    suspended: false,
  })),
  members: Object.entries(teamOf).map(([id, teamId]) => ({
    id: +id,
    version,
    courseId: 1,
    personId: +id,
    role: 'student',
    teamId,
    extendedTo: null,
    leftAt: null,
  })),
});

/** Runs a story about teams 1 and 2 in a transaction that is then undone. */
async function inFreshCourse(story) {
  const trx = await db.startTransaction().execute();
  const policies = new PolicyCache();
  const apply = (change) => applyState(trx, policies, change, now);
  const budgets = () => trx.selectFrom('budget').selectAll().orderBy('holderId').execute();
  async function adopt(login, teamId, fields = {}) {
    const budgetId = (await budgets()).find(({ holderId }) => holderId === teamId).id;
    const resources = { gpus: 0, gpuModel: null, cpus: 1, memoryBytes: 1e8, tmpBytes: null, nodes: 1 };
    const job = {
      engineId: '1',
      login,
      budgetId,
      jobType: 'run',
      name: null,
      array: null,
      resources,
      submittedAt: now,
    };
    return (
      await adoptJobs(
        trx,
        policies,
        [{ ...job, timeLimitSeconds: 500, holdSeconds: 500, hasBegun: false, ...fields }],
        now,
      )
    )[0];
  }
  const start = ({ id: jobId }, options = {}) =>
    startRuns(trx, [{ jobId, run: { node: 'open', gpuSlots: [], startedAtMs: +now, endpoint: null } }], now, options);
  const end = ({ id: jobId }, seconds, cause = 'completed') =>
    endRuns(trx, policies, [
      {
        jobId,
        runNumber: 1,
        cause,
        startedAt: now,
        endedAt: new Date(+now + seconds * 1000),
        exitCode: 0,
        cpuSeconds: null,
        peakMemoryBytes: null,
      },
    ]);
  try {
    await apply(placing(1, { 1: 1, 2: 1, 3: 1, 4: 2, 5: 2 }));
    return await story({ trx, apply, budgets, adopt, start, end });
  } finally {
    await trx.rollback().execute();
  }
}

test('regrouping comes to the same whatever order its events arrive in, and however often', async () => {
  const events = [placing(2, { 1: 3 }), placing(3, { 4: 3 }), placing(4, { 1: 4, 2: 4 }), placing(5, { 5: 1 })];
  const random = seeded(7);
  for (const order of [events, ...Array.from({ length: 5 }, () => random.shuffled([...events, ...events]))]) {
    const used = await inFreshCourse(async ({ apply, budgets, adopt, start, end }) => {
      for (const [job, seconds] of [
        [await adopt('p1', 1), 100],
        [await adopt('p4', 2), 50],
      ]) {
        await start(job);
        await end(job, seconds);
      }
      for (const event of order) await apply(event);
      return (await budgets()).map(({ usedSeconds }) => usedSeconds);
    });
    expect(used).toEqual([100, 50, Math.ceil(100 / 3 + 50 / 2), Math.ceil(200 / 3)]);
  }
});

test("a job preempted after its owner moved is charged to the old team, and restarts on the new one's hours", () =>
  inFreshCourse(async ({ apply, budgets, adopt, start, end }) => {
    const job = await adopt('p1', 1);
    await start(job);
    await apply(placing(2, { 1: 2 }));
    await end(job, 100, 'preempted');
    await end(job, 100, 'preempted');
    expect(await budgets()).toMatchObject([
      { usedSeconds: 100, heldSeconds: 0 },
      { usedSeconds: 0, heldSeconds: 500 },
    ]);
  }));

test("a plan made before a teammate's notebook arrived does not start a batch job in its slot", () =>
  inFreshCourse(async ({ trx, adopt, start }) => {
    const [teammates, strangers] = [await adopt('p1', 1), await adopt('p4', 2)];
    const { revision: seenRevision } = await trx
      .selectFrom('job')
      .select('revision')
      .where('id', '=', strangers.id)
      .executeTakeFirst();
    await adopt('p2', 1, { jobType: 'nb' });
    expect(await start(teammates, { seenRevision })).toEqual([]);
    expect(await start(strangers, { seenRevision })).toHaveLength(1);
  }));

test('a job from the engine is refused like a submit, unless it has begun', () =>
  inFreshCourse(async ({ budgets, adopt }) => {
    const large = { timeLimitSeconds: 2000, holdSeconds: 2000 };
    expect(await adopt('p1', 1, large)).toMatchObject({
      state: 'cancelled',
      reason: expect.stringContaining('16m 40s left'),
    });
    expect(await adopt('p1', 1, { ...large, hasBegun: true })).toMatchObject({ state: 'waiting', heldSeconds: 1000 });
    expect(await adopt('stranger', 1)).toBeUndefined();
    expect((await budgets())[0].heldSeconds).toBe(1000);
  }));
