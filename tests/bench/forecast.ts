// Checks a forecast against the real system: the same students and GPUs, with sessions of seconds in place of 45 minutes.
// Usage: forecast.ts [SECONDS_TO_RUN] [MEAN_SESSION_SECONDS]
import { setTimeout as delay } from 'node:timers/promises';
import { MEAN_RUNTIME_MS } from '#services/scheduler/forecast/model.ts';
import { startBursar } from '../support/bursar.ts';
import { course } from '../support/fixtures.ts';
import { seeded } from '../support/random.ts';
import { until } from '../support/wait.ts';
import { figure, median, printTable } from './support/figures.ts';

const [runMs, sessionMs] = [process.argv[2] ?? 600, process.argv[3] ?? 4].map((seconds) => Number(seconds) * 1000);
const [STUDENTS, GPUS, CONCURRENCY] = [24, 8, 0.35];
const scale = MEAN_RUNTIME_MS.interactive / sessionMs;

const bursar = await startBursar({
  site: {
    ...{ name: 'scaled-down', timezone: 'UTC' },
    pools: { gpu: { nodes: [{ name: 'gpu', cpus: GPUS, memory: '16GB', gpus: GPUS }] } },
    jobTypes: { jupyter: { priority: 'interactive', maxRuntime: '12h', perJob: { gpus: 1, cpus: 1, memory: '1GB' } } },
  },
});
const { admin } = bursar;
const students = Array.from({ length: STUDENTS }, (_, index) => `forecast${index}`);
const expected = { students: STUDENTS, concurrency: CONCURRENCY };
const definition = course('night', { budget: 'unlimited', jobTypes: { jupyter: {} }, expected, students });
const { between } = seeded(1);
const exponential = (mean) => -mean * Math.log(between(1, 1e6) / 1e6);

async function work(user, untilMs) {
  const jobs = [];
  const pause = () => delay(exponential((sessionMs * (1 - CONCURRENCY)) / CONCURRENCY));
  for (await pause(); Date.now() < untilMs; await pause()) {
    const ms = exponential(sessionMs);
    const { id } = await admin.post('/v1/jobs', { user, account: 'night', command: ['sleep', (ms / 1000).toFixed(3)] });
    await delay(ms);
    const ended = (job) => job.endedAt && job;
    jobs.push(await until(`job ${id} has ended`, async () => ended(await admin.get(`/v1/jobs/${id}`)), runMs));
  }
  return jobs;
}

try {
  const { deadline } = await admin.post('/v1/forecasts', definition);
  await admin.post('/v1/courses', definition);
  const untilMs = Date.now() + runMs;
  const jobs = (await Promise.all(students.map((user) => work(user, untilMs))))
    .flat()
    .map(({ submittedAt, runs: [run] }) => ({
      cameMs: Date.parse(submittedAt),
      waitMs: Date.parse(run.startedAt) - Date.parse(submittedAt),
      wentMs: Date.parse(run.endedAt),
    }));

  // Even a start at once takes a moment, so it is told by whether a GPU was free for the job when it came.
  const foundRoom = ({ cameMs }) =>
    jobs.filter((other) => other.cameMs < cameMs && cameMs < other.wentMs).length < GPUS;
  const waits = jobs.map(({ waitMs }) => (waitMs * scale) / 1000).sort((a, b) => a - b);
  const quantile = (share) => figure(waits[Math.floor(share * waits.length)]);
  printTable(
    ['', 'Sessions', 'Start at once', 'Median wait, s', '95th percentile, s'],
    [
      ['Forecast', deadline.sessions, deadline.startAtOnceShare, deadline.medianWaitSeconds, deadline.p95WaitSeconds],
      [
        `Real, times ${figure(scale)}`,
        jobs.length,
        figure(jobs.filter(foundRoom).length / jobs.length),
        quantile(0.5),
        quantile(0.95),
      ],
    ],
  );
  const delayMs = median(jobs.filter(foundRoom).map(({ waitMs }) => waitMs));
  console.log(
    `\nA start at once took ${figure(delayMs)} ms, ${figure((100 * delayMs) / sessionMs)}% of a session. The forecast has no such delay.`,
  );
} finally {
  await bursar.stop();
}
