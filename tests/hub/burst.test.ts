import { afterAll, beforeAll, expect, test } from 'vitest';
import { startBursar } from '../support/bursar.ts';
import { startHub } from '../support/hub.ts';
import { until } from '../support/wait.ts';
import { budgetOf, labCourse, notebookSite, STUB_SERVER } from './support.ts';

const students = Array.from({ length: 300 }, (_, index) => `student${index}`);
let bursar;
let hub;

beforeAll(async () => {
  const site = notebookSite();
  site.pools.cpu.nodes = [{ name: 'cpu', count: 5, cpus: 10, memory: '64GB' }];
  bursar = await startBursar({ site });
  await bursar.admin.post('/v1/courses', labCourse(students));
  const config = `${STUB_SERVER}
c.JupyterHub.concurrent_spawn_limit = 0
c.Spawner.poll_interval = 30
`;
  hub = await startHub({ bursar, config });
  await hub.api.post('/users', { usernames: students });
});
afterAll(async () => {
  await hub?.stop();
  await bursar?.stop();
});

test('300 students who start at once all get a server, and are charged once each', async () => {
  const allJobs = async () => (await bursar.admin.get('/v1/jobs?limit=1000')).items;
  await Promise.all(students.map((login) => hub.spawn(login, { account: 'lab' })));
  const running = (await allJobs()).map(({ user, state }) => `${user} ${state}`);
  expect(running.sort()).toEqual(students.map((login) => `${login} running`).sort());

  await Promise.all(students.map((login) => hub.requestStop(login)));
  await until(
    'no server is left',
    async () => (await hub.api.get('/users?state=active&limit=1')).length === 0,
    120_000,
  );
  const jobs = await allJobs();
  expect(jobs).toHaveLength(students.length);
  for (const { user, state, runs } of jobs) {
    expect({ state, runs: runs.length }).toEqual({ state: 'cancelled', runs: 1 });
    expect(runs[0].chargedSeconds).toBeGreaterThan(0);
    expect(await budgetOf(bursar, user)).toMatchObject({ usedSeconds: runs[0].chargedSeconds, heldSeconds: 0 });
  }
});
