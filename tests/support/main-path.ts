import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { course } from './fixtures.ts';
import { jobWhen, until } from './wait.ts';

/** From a posted course to a preemption and an empty budget, through HTTP alone. It needs `smallSite`. */
export async function walkMainPath({ admin }) {
  const definition = course('aml', {
    ends: undefined,
    term: 'current',
    budget: '2h',
    teams: { members: { lanterns: ['akeller', 'bmeier'], owls: ['cfrei@student.example.edu'] } },
    tas: ['hta'],
  });
  const created = await admin.call('POST', '/v1/courses', definition);
  expect(created).toMatchObject({
    status: 201,
    body: { tag: 'aml', state: 'active', accounts: ['aml_jupyter', 'aml_jobs'] },
  });

  const budgetOf = async (login) => (await admin.get(`/v1/users/${login}/budgets`)).items[1];
  expect(await budgetOf('akeller')).toMatchObject({
    account: 'aml_jobs',
    team: 'lanterns',
    remainingSeconds: 7200,
    canStart: true,
  });
  const { items: directories } = await admin.get('/v1/users/akeller/storage');
  const made = directories.filter(({ path }) => existsSync(path)).map(({ area }) => area);
  expect(made.sort()).toEqual(['course', 'home', 'scratch']);

  const batch = await admin.post('/v1/jobs', {
    user: 'akeller',
    account: 'aml_jobs',
    script: '#!/bin/sh\necho "run $BURSAR_RESTART_COUNT"\n[ "$BURSAR_RESTART_COUNT" = 1 ] || exec sleep 600\n',
  });
  const outputOf = (job) => admin.get(`/v1/jobs/${job.id}/output`);
  await until('the batch job has begun', async () => (await outputOf(batch)) === 'run 0\n');
  expect(await budgetOf('bmeier')).toMatchObject({ heldSeconds: 3600, remainingSeconds: 3600 });

  const notebook = await admin.post('/v1/jobs', {
    user: 'cfrei',
    account: 'aml_jupyter',
    command: ['echo', 'notebook'],
  });
  const { runs } = await jobWhen(admin, batch.id, 'completed');
  const [session] = (await jobWhen(admin, notebook.id, 'completed')).runs;
  expect(runs.map(({ outcome }) => outcome)).toEqual(['preempted', 'completed']);
  const order = [runs[0].endedAt, session.startedAt, session.endedAt, runs[1].startedAt];
  expect(order).toEqual(order.toSorted());
  expect(await outputOf(batch)).toBe('run 0\nrun 1\n');

  for (const { startedAt, endedAt, chargedSeconds } of [...runs, session]) {
    expect(chargedSeconds).toBe(Math.max(1, Math.round((Date.parse(endedAt) - Date.parse(startedAt)) / 1000)));
  }
  const usedSeconds = runs[0].chargedSeconds + runs[1].chargedSeconds;
  expect(await budgetOf('akeller')).toMatchObject({
    usedSeconds,
    heldSeconds: 0,
    remainingSeconds: 7200 - usedSeconds,
  });
  expect(await budgetOf('cfrei')).toMatchObject({ usedSeconds: session.chargedSeconds, heldSeconds: 0 });

  await admin.post('/v1/courses', course('brief', { budget: '1s', jobTypes: { jobs: {} }, students: ['dhuber'] }));
  const lastSecond = { user: 'dhuber', account: 'brief', command: ['sleep', '600'], timeLimit: '1s' };
  await jobWhen(admin, (await admin.post('/v1/jobs', lastSecond)).id, 'timeout');
  const refused = await admin.call('POST', '/v1/jobs', lastSecond);
  expect(refused).toMatchObject({ status: 409, body: { code: 'budget_exhausted', remainingSeconds: 0 } });
  expect(refused.body.detail).toMatch(/no hours left in brief.*top-up/);
}
