import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BUDGET_SECONDS, GPUS } from './workload.ts';

// The auditor shares no code with Bursar. It sets what clients were told beside the API, the ledger, and what the
// jobs themselves wrote down, and yields a sentence for each disagreement.

async function everything(api, path) {
  const items = [];
  for (let cursor = ''; cursor !== null;) {
    const page = await api.get(`${path}?limit=1000${cursor && `&cursor=${cursor}`}`);
    items.push(...page.items);
    cursor = page.next;
  }
  return items;
}

function* auditPromises(told, jobs, starts) {
  for (const [key, id] of told.jobs) if (!jobs.has(id)) yield `job ${id} (${key}) was acknowledged and is gone`;
  const acknowledged = new Set(told.jobs.values());
  if (acknowledged.size !== told.jobs.size) yield 'two submissions were given one id';
  for (const id of jobs.keys()) if (!acknowledged.has(id)) yield `job ${id} exists, and no client was told of it`;
  for (const key of told.refused) if (starts.has(key)) yield `${key} was refused and ran`;
  for (const id of told.cancelled) if (jobs.get(id)?.state !== 'cancelled') yield `job ${id} was cancelled and is not`;
  for (const request of told.serverErrors) yield `${request} was answered with 500`;
}

function* auditRuns(told, jobs, starts) {
  for (const [key, id] of told.jobs) {
    const { runs = [], state } = jobs.get(id) ?? {};
    const seen = starts.get(key) ?? [];
    if (new Set(seen).size !== seen.length) yield `a run of job ${id} started twice: ${seen}`;
    for (const [seenId, index] of seen.map((line) => line.split(' '))) {
      if (seenId !== id || !runs[index]) yield `${key} ran as job ${seenId}, run ${index}, which is not on record`;
      else if (runs[index].outcome === 'lost')
        yield `run ${index} of job ${id} had started and did not survive: ${JSON.stringify(runs[index])}`;
    }
    if (state === 'completed' && !seen.includes(`${id} ${runs.length - 1}`))
      yield `job ${id} completed without running`;
    if (state === 'failed' || state === 'timeout') yield `job ${id} ended as ${state}: ${jobs.get(id).reason}`;
  }
  const gpuRuns = [...jobs.values()]
    .flatMap(({ runs, resources }) => (resources.gpus > 0 ? runs : []))
    .filter(({ outcome }) => outcome !== 'lost');
  const changes = gpuRuns.flatMap(({ startedAt, endedAt }) => [
    [Date.parse(startedAt), 1],
    [Date.parse(endedAt), -1],
  ]);
  let inUse = 0;
  for (const [at, change] of changes.sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
    inUse += change;
    if (inUse > GPUS) yield `${inUse} GPUs were in use at ${new Date(at).toISOString()}`;
  }
}

async function* auditLedger({ sql }, jobs) {
  const charges = new Map();
  for (const { run, seconds } of await sql(
    "select job_id || '/' || run_number as run, seconds::int from scheduler.ledger where kind = 'charge'",
  )) {
    if (charges.has(run)) yield `run ${run} was charged twice`;
    charges.set(run, seconds);
  }
  for (const { id, runs } of jobs.values()) {
    for (const [index, { chargedSeconds, startedAt, endedAt, outcome }] of runs.entries()) {
      const charged = charges.get(`${id}/${index + 1}`) ?? 0;
      const elapsed = outcome === 'lost' ? 0 : (Date.parse(endedAt) - Date.parse(startedAt)) / 1000;
      if (charged !== chargedSeconds || Math.abs(charged - elapsed) > 1)
        yield `run ${index} of job ${id} took ${elapsed} s and cost ${charged}`;
      charges.delete(`${id}/${index + 1}`);
    }
  }
  for (const run of charges.keys()) yield `the ledger charges ${run}, which never ran`;
}

async function* auditCourses({ admin }, told, jobs) {
  for (const [tag, expected] of told.courses) {
    const members = await everything(admin, `/v1/courses/${tag}/members`);
    if (String(members.map(({ login }) => login).sort()) !== String(expected.toSorted()))
      yield `${tag} has other members than were acknowledged`;
    for (const { login, role } of members) {
      const budget = (await everything(admin, `/v1/users/${login}/budgets`)).find(({ course }) => course === tag);
      if (budget?.heldSeconds !== 0 || budget.usedSeconds > BUDGET_SECONDS)
        yield `${login} in ${tag} has ${JSON.stringify(budget)}`;
      const own = [...jobs.values()].filter(({ user, account }) => user === login && account.startsWith(`${tag}_`));
      const spent = own.flatMap(({ runs }) => runs).reduce((total, { chargedSeconds }) => total + chargedSeconds, 0);
      if (role === 'ta' ? budget?.usedSeconds !== spent : budget?.usedSeconds < spent)
        yield `${login}'s runs in ${tag} cost ${spent}, not ${budget.usedSeconds}`;
      const paths = (await everything(admin, `/v1/users/${login}/storage`)).map(({ path }) => path);
      if (!paths.some((path) => path.endsWith(`/courses/${tag}`)) || !paths.every(existsSync))
        yield `${login} lacks a directory of ${tag}`;
    }
  }
}

/** Everything that is wrong once all jobs have ended. `exempt` are jobs that the workload did not submit. */
export async function audit(installation, told, exempt) {
  const { admin, witnessDir, sql } = installation;
  const all = await everything(admin, '/v1/jobs');
  const jobs = new Map(all.filter(({ id }) => !exempt.includes(id)).map((job) => [job.id, job]));
  const starts = new Map(
    readdirSync(witnessDir).map((key) => [
      key,
      readFileSync(join(witnessDir, key), 'utf8').split('\n').filter(Boolean),
    ]),
  );

  const findings = [...auditPromises(told, jobs, starts), ...auditRuns(told, jobs, starts)];
  for await (const finding of auditLedger(installation, new Map(all.map((job) => [job.id, job]))))
    findings.push(finding);
  for await (const finding of auditCourses(installation, told, jobs)) findings.push(finding);
  const unbalanced = await sql(`select id from scheduler.budget where held_seconds <> 0
    or used_seconds <> (select coalesce(sum(seconds), 0) from scheduler.ledger where budget_id = budget.id)`);
  findings.push(...unbalanced.map(({ id }) => `budget ${id} disagrees with its ledger`));

  const runs = [...jobs.values()].flatMap((job) => job.runs);
  return { findings, runs: runs.length, preemptions: runs.filter(({ outcome }) => outcome === 'preempted').length };
}
