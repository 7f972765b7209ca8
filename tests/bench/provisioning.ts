// How soon a class can run jobs, and whether adding one student depends on the size of the class.
// Run after `npm run build`: node tests/bench/provisioning.ts
import assert from 'node:assert/strict';
import { startBursar } from '../support/bursar.ts';
import { course, smallSite } from '../support/fixtures.ts';
import { logins } from '../support/people.ts';
import { figure, median, printTable, repeated, summary, timed } from './support/figures.ts';

const CLASS_ROUNDS = 5;
const JOINER_ROUNDS = 25;

const bursar = await startBursar({ site: smallSite() });
const { admin } = bursar;

/** Repeats a write until it is in effect everywhere, then checks that this student can start. */
async function provision(path, body, login) {
  let status = 202;
  while (status === 202) ({ status } = await admin.call('POST', path, body));
  assert(status < 300);
  const { items } = await admin.get(`/v1/users/${login}/budgets`);
  assert(items.length > 0 && items.every(({ canStart }) => canStart));
}

async function createClass(tag, size) {
  const students = logins(`${tag}-`, size);
  await provision('/v1/courses', course(tag, { students, teams: { size: 4 } }), students.at(-1));
}

const join = (tag, round) =>
  timed(() => provision(`/v1/courses/${tag}/roster`, `${tag}-late${round}`, `${tag}-late${round}`));

try {
  await createClass('small', 100);
  const classes = await repeated(CLASS_ROUNDS, (round) => timed(() => createClass(`class${round}`, 1000)));
  assert.equal((await admin.get('/v1/courses/class0/teams?limit=1000')).items.length, 250);

  await createClass('large', 10_000);
  // In turns, so that a slow moment on the machine falls on both.
  const pairs = await repeated(JOINER_ROUNDS, async (round) => [
    await join('small', round),
    await join('large', round),
  ]);
  const [small, large] = [pairs.map(([first]) => first), pairs.map(([, second]) => second)];
  printTable(
    ['Until they can start a job', 'Milliseconds'],
    [
      ['1,000 new students in 250 teams', summary(classes)],
      ['One student into a course of 100', summary(small)],
      ['One student into a course of 10,000', summary(large)],
    ],
  );
  console.log(`\nThe larger course takes ${figure(median(large) / median(small))} times as long.`);
} finally {
  await bursar.stop();
}
