// Every read, the everyday writes and the commands, on a site of one course and on one of 500, turn about.
// Needs root. The argument is the number of courses.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli } from '../support/cli.ts';
import { publicOperations } from '../support/operations.ts';
import { until } from '../support/wait.ts';
import { figure, median, printTable, timed } from './support/figures.ts';
import { definitionOf, startPopulatedSite } from './support/populated-site.ts';

const [TA, STUDENT] = ['c0p0', 'c0p1'];
const job = { user: STUDENT, account: 'c0_cpu', command: ['true'] };

async function prepare(courses) {
  const bursar = await startPopulatedSite(courses);
  const { admin } = bursar;
  const [ta, student] = [await bursar.as('user', TA), await bursar.as('user', STUDENT)];
  writeFileSync(join(bursar.dir, 'c0.json'), JSON.stringify(definitionOf(0)));
  writeFileSync(join(bursar.dir, 'roster.txt'), definitionOf(0).students.join('\n'));
  const ids = {
    jobs: (await admin.post('/v1/jobs', job)).id,
    requests: (await ta.post('/v1/requests', { ...definitionOf(0), tag: 'asked' })).id,
    storage: (await admin.post('/v1/storage/sweeps')).id,
  };
  await until(
    'the sweep is done',
    async () => (await admin.get(`/v1/storage/sweeps/${ids.storage}`)).state !== 'running',
    900_000,
  );
  const command = ({ token }) => cli({ BURSAR_URL: bursar.url, BURSAR_TOKEN: token }, { cwd: bursar.dir });
  return { ...bursar, ta, student, ids, command };
}

function reads(operations) {
  const values = (site, path) => ({
    login: STUDENT,
    tag: 'c0',
    service: 'scheduler',
    id: site.ids[path.split('/')[2]],
  });
  const fill = (site, path) => path.replace(/\{(\w+)\}/g, (_, name) => values(site, path)[name]);
  return operations
    .filter(({ method }) => method === 'GET')
    .map(({ path }) => [`GET ${path}`, (site) => site.admin.get(fill(site, path))]);
}

const FILTERED_READS = [
  ['student', '/v1/jobs'],
  ['student', '/v1/jobs?state=waiting&state=running'],
  ['student', `/v1/jobs?user=${STUDENT}`],
  ['ta', '/v1/jobs?course=c0'],
  ['ta', '/v1/courses'],
  ['admin', '/v1/jobs?account=c0_cpu'],
  ['admin', '/v1/users?search=c0p1'],
].map(([who, path]) => [`GET ${path} (${who})`, (site) => site[who].get(path)]);

const reason = 'benchmark';
const WRITES = [
  [
    'POST /v1/jobs, then DELETE',
    async ({ student }) => student.delete(`/v1/jobs/${(await student.post('/v1/jobs', job)).id}`),
  ],
  ['POST /v1/courses', ({ admin }, round) => admin.post('/v1/courses', definitionOf(1000 + round))],
  [
    'PUT /v1/courses/{tag}',
    ({ admin }, round) => admin.put('/v1/courses/c0', { ...definitionOf(0), name: `Round ${round}` }),
  ],
  ['POST /v1/courses/{tag}/roster', ({ ta }, round) => ta.post('/v1/courses/c0/roster', `listed${round}`)],
  ['PUT /v1/courses/{tag}/members/{login}', ({ ta }, round) => ta.put(`/v1/courses/c0/members/added${round}`, {})],
  [
    'PATCH /v1/courses/{tag}/teams',
    ({ ta }, round) => ta.patch('/v1/courses/c0/teams', { moves: [{ login: 'c0p9', team: `t${round}` }] }),
  ],
  ['DELETE /v1/courses/{tag}/members/{login}', ({ ta }, round) => ta.delete(`/v1/courses/c0/members/added${round}`)],
  [
    'POST /v1/courses/{tag}/top-ups',
    ({ ta }) => ta.post('/v1/courses/c0/top-ups', { user: STUDENT, amount: '1m', reason }),
  ],
  ['POST /v1/refunds', ({ admin }, round) => admin.post('/v1/refunds', { job: String(round + 1), reason })],
  [
    'POST /v1/tokens, then DELETE',
    async ({ admin }) => admin.delete(`/v1/tokens/${(await admin.post('/v1/tokens', { role: 'monitor' })).id}`),
  ],
  [
    'POST /v1/nodes/{name}/drain, then resume',
    ({ admin }) => admin.post('/v1/nodes/gpu/drain').then(() => admin.post('/v1/nodes/gpu/resume')),
  ],
];

const COMMANDS = [
  ...['status', 'queue', 'queue --history', 'submit --wrap true', 'scratch', 'nodes'].map((line) => ['student', line]),
  ...[
    'course list',
    'course export c0',
    'roster upload c0 roster.txt',
    'roster list c0',
    'teams list c0',
    'usage c0',
    'statement c0',
  ].map((line) => ['ta', line]),
  ...['course apply c0.json', 'token list', 'sweep list', 'events'].map((line) => ['admin', line]),
].map(([who, line]) => [
  `bursar ${line}`,
  async (site) => {
    const { code, stderr } = await site.command(site[who])(...line.split(' '));
    if (code !== 0) throw new Error(`bursar ${line}: ${stderr}`);
  },
]);

const sites = [];
try {
  for (const courses of [1, Number(process.argv[2] ?? 500)]) sites.push(await prepare(courses));
  const rows = [];
  for (const [calls, rounds] of [
    [[...reads(await publicOperations(sites[0])), ...FILTERED_READS], 15],
    [WRITES, 9],
    [COMMANDS, 3],
  ]) {
    for (const [name, call] of calls) {
      const samples = sites.map(() => []);
      for (let round = 0; round < rounds; round++) {
        for (const [index, site] of sites.entries()) samples[index].push(await timed(() => call(site, round)));
      }
      const [small, large] = samples.map(median);
      rows.push([name, small, large, large / small]);
    }
  }
  printTable(
    ['Call', 'Small site, ms', 'Large site, ms', 'Ratio'],
    rows.sort((a, b) => b[3] - a[3]).map(([name, ...figures]) => [name, ...figures.map(figure)]),
  );
} finally {
  for (const site of sites) await site.stop();
}
