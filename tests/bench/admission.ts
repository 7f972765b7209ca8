// What a budget check and a submit cost in CPU time, with an empty queue and with a long one.
import { readFileSync } from 'node:fs';
import { startBursar } from '../support/bursar.ts';
import { fillPool, openCourse, threePools } from '../support/jobs.ts';
import { until } from '../support/wait.ts';
import { printTable, repeated, summary } from './support/figures.ts';
import { load } from './support/wrk.ts';

const STUDENTS = 300;
const WAITING_EACH = 100;
const [SAMPLES, SECONDS] = (process.argv[2] ?? '3x3').split('x').map(Number);
const MICROS_PER_TICK = 10_000;

/** A process's CPU time with its children's, living or ended, which is where Postgres does its work. */
function cpuMicros(pid) {
  try {
    const ticks = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 15);
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
    return [...ticks.map((each) => each * MICROS_PER_TICK), ...children.map(cpuMicros)].reduce((a, b) => a + b);
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes(error.code)) return 0;
    throw error;
  }
}

const bursar = await startBursar({ site: threePools() });
try {
  const { admin, url, dir } = bursar;
  const students = Array.from({ length: STUDENTS }, (_, index) => `s${index}`);
  await fillPool(admin);
  const jobTypes = { nb: {}, solo: {}, wait: {} };
  const { jobOf, submit, path } = await openCourse(admin, 'load', {
    budget: '99999h',
    teams: { size: 3 },
    jobTypes,
    students,
  });
  await until('the homes are made', async () => (await bursar.sql('select from storage.dirty limit 1')).length === 0);

  const headers = { authorization: `Bearer ${admin.token}`, 'content-type': 'application/json' };
  const checks = students.map((login) => ({ path: `/v1/users/${login}/budgets`, headers }));
  const submits = students.map((login) => ({ method: 'POST', path: '/v1/jobs', headers, body: jobOf(login, 'wait') }));
  const parts = ['gateway', 'scheduler', 'postgres'];
  const spent = () => parts.map((name) => cpuMicros(bursar.pidOf(name)));

  async function measure(title, requests) {
    const sample = async () => {
      const before = spent();
      const { count, perSecond } = await load({ url, requests, connections: 64, seconds: SECONDS, dir });
      return [perSecond, ...spent().map((after, index) => (after - before[index]) / count)];
    };
    await sample();
    const samples = await repeated(SAMPLES, sample);
    return [title, ...samples[0].map((_, column) => summary(samples.map((each) => each[column])))];
  }

  const rows = [await measure('Check, nothing waiting', checks)];
  await Promise.all(students.map((login) => submit(login, 'wait', { array: `1-${WAITING_EACH}` })));
  const queue = `${(STUDENTS * WAITING_EACH).toLocaleString('en')} waiting`;
  rows.push(await measure(`Check, ${queue}`, checks), await measure(`Submit, over ${queue}`, submits));
  printTable(['Call', 'A second', ...parts.map((name) => `${name} µs`)], rows);

  // Ending the course cancels its queue in one go.
  await admin.delete(path);
  await until(
    'the queue is empty',
    async () => (await admin.get('/v1/jobs?state=waiting&limit=1')).items.length === 0,
    300_000,
  );
} finally {
  await bursar.stop();
}
