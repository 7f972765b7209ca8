/*
 * What directories add to a course write, and how long the storage service keeps a request waiting meanwhile.
 *
 *   node tests/bench/directories.ts [--students 1000] [--rounds 5]
 */
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { startBursar } from '../support/bursar.ts';
import { course } from '../support/fixtures.ts';
import { siteWith } from '../support/storage.ts';
import { until } from '../support/wait.ts';
import { printTable, repeated, summary, timed } from './support/figures.ts';

const { values } = parseArgs({
  options: { students: { type: 'string', default: '1000' }, rounds: { type: 'string', default: '5' } },
});
const rounds = Number(values.rounds);

const bursar = await startBursar({ site: siteWith({ home: { quota: '20GB' } }) });
const { admin } = bursar;
const cpuMs = () => readFileSync(`/proc/${bursar.pidOf('storage')}/schedstat`, 'utf8').split(' ')[0] / 1e6;

async function cost(write, lastLogin) {
  const isReady = async () => (await admin.get(`/v1/storage/directories?user=${lastLogin}`)).items.length > 0;
  const waits = [0];
  let isOver = false;
  const before = cpuMs();
  const writing = timed(() =>
    write().then(({ status }) => status === 202 && until('it is ready', isReady, 600_000)),
  ).finally(() => {
    isOver = true;
  });
  for (await delay(100); !isOver; await delay(100)) waits.push(await timed(() => admin.get('/v1/storage/sweeps')));
  return [await writing, cpuMs() - before, Math.max(...waits)];
}

try {
  const courses = await repeated(rounds, (round) => {
    const students = Array.from({ length: Number(values.students) }, (_, index) => `s${round}-${index}`);
    const definition = course(`c${round}`, { students, teams: { size: 4 }, workspace: { each: '1GB', total: '1PB' } });
    return cost(() => admin.call('POST', '/v1/courses', definition), students.at(-1));
  });
  const joiners = await repeated(rounds, (round) =>
    cost(() => admin.call('PUT', `/v1/courses/c0/members/late${round}`, {}), `late${round}`),
  );
  const columns = (samples) => samples[0].map((_, index) => summary(samples.map((sample) => sample[index])));
  printTable(
    ['', 'Whole write, ms', "Storage's main thread, ms", 'Longest other request, ms'],
    [
      [`A course of ${values.students} in teams of 4`, ...columns(courses)],
      ['One more student', ...columns(joiners)],
    ],
  );
} finally {
  await bursar.stop();
}
