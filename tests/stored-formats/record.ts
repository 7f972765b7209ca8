// Records today's stored format as N.sql, and what the API says about it as N.json. Run it as root, once for each release
// that adds a migration: node tests/stored-formats/record.ts N
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { startBursar } from '../support/bursar.ts';
import { course, smallSite } from '../support/fixtures.ts';
import { jobWhen, until } from '../support/wait.ts';

const bursar = await startBursar({
  site: smallSite({ terms: {}, storage: { scratch: { retention: [{ maxAge: '7d' }] } } }),
});
try {
  const { admin } = bursar;
  const people = { tas: ['hta'], teams: { members: { owls: ['anna', 'ben'], foxes: ['cleo'] } } };
  await admin.post(
    '/v1/courses',
    course('aml', { name: 'Grüße & <Co>', reserve: '10h', workspace: { each: '1GB' }, ...people }),
  );
  const ta = await bursar.as('user', 'hta');
  await ta.post('/v1/courses/aml/top-ups', { team: 'owls', amount: '2h', reason: 'A bad node' });
  await ta.post('/v1/requests', course('thesis', { kind: 'project' }));
  for (const [command, state] of [
    ['true', 'completed'],
    ['false', 'failed'],
  ]) {
    await jobWhen(
      admin,
      (await admin.post('/v1/jobs', { user: 'anna', account: 'aml_jobs', command: [command] })).id,
      state,
    );
  }
  await admin.post('/v1/refunds', { job: '2', reason: 'Not her fault' });
  await admin.post('/v1/reservations', {
    name: 'Exam',
    account: 'aml_jupyter',
    seats: 1,
    starts: '2999-01-01 10:00',
    duration: '2h',
  });
  await admin.post('/v1/nodes/gpu/drain?reason=Fan');
  await admin.post('/v1/jobs', { user: 'cleo', account: 'aml_jobs', script: '#!/bin/sh\necho later' });
  await admin.delete('/v1/courses/aml/members/ben');
  const sweep = await admin.post('/v1/storage/sweeps');
  await until('the sweep is done', async () => (await admin.get(`/v1/storage/sweeps/${sweep.id}`)).state === 'done');
  await until('every event is delivered', async () => (await admin.get('/v1/events')).items.length === 0);

  const paths = [
    ...[
      '/v1/site',
      '/v1/courses/aml',
      '/v1/requests',
      '/v1/reservations',
      '/v1/nodes',
      '/v1/jobs',
      '/v1/jobs/3',
      '/v1/audit?course=aml',
    ],
    ...['definition', 'members', 'teams', 'statement', 'usage/holders'].map((part) => `/v1/courses/aml/${part}`),
    ...[
      '/v1/users/anna',
      '/v1/users/ben',
      '/v1/users/anna/budgets',
      '/v1/users/cleo/budgets',
      `/v1/storage/sweeps/${sweep.id}/users`,
    ],
  ];
  const answers = {};
  for (const path of paths) answers[path] = await admin.get(path);
  // Sentences may be reworded, and estimates move with the clock.
  const stable = (key, value) =>
    ['reason', 'advice', 'detail', 'expectedStartAt', 'queuePosition'].includes(key) && !/Fan|node$|fault/.test(value)
      ? undefined
      : value;

  const dump = execFileSync('pg_dump', ['--inserts', '--no-owner', bursar.databaseUrl], { encoding: 'utf8' });
  const save = (ending, text) =>
    writeFileSync(new URL(`${process.argv[2]}.${ending}`, import.meta.url), text.replaceAll(bursar.dir, '/BURSAR_DIR'));
  save('sql', dump.replace(/^(--|\\).*\n|^\n/gm, ''));
  save('json', `${JSON.stringify({ taToken: ta.token, answers }, stable, 1)}\n`);
} finally {
  await bursar.stop();
}
