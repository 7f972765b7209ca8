import { randomUUID } from 'node:crypto';
import { type RawBuilder, sql } from 'kysely';
import type { Notice } from '#api/events.ts';
import { isCurrent } from '#policy/state.ts';
import { byId, distinct, mustGet } from '#shared/collections.ts';
import { insertRows, isAnyOf, updateRows } from '#shared/db/rows.ts';
import { publish } from '#shared/events/outbox.ts';
import { remainingSeconds } from '../ledger/balance.ts';
import { loadBudgets } from '../ledger/budgets.ts';
import { releaseHolds } from '../ledger/debts.ts';
import { addToDailyUse, type NewEntry, postEntries } from '../ledger/entries.ts';
import { hoursLowNotice } from '../ledger/notices.ts';
import { type RunEnd, settle } from '../ledger/settle.ts';
import { jobWait, preemptions } from '../metrics.ts';
import type { PolicyCache } from '../policy.ts';
import type { CurrentRun, Db, Job, Run } from '../tables.ts';
import { reviewJobs } from './review.ts';
import { eraseSecrets, loadJobs } from './store.ts';

// What engines report. Each function ignores what is already recorded, so a report can safely be repeated.

export interface RunStart {
  jobId: string;
  run: CurrentRun;
}

export interface StartOptions {
  /** The engine has run these already, so they are recorded whatever became of their owners' access. */
  hasBegun?: boolean;
  /** The newest job revision that the plan was made from. */
  seenRevision?: number;
}

/** The job was changed after the plan was made, or a session came that now holds its owner's or its team's slot. */
const isOutdatedBy = (
  revision: number,
): RawBuilder<boolean> => sql<boolean>`(job.revision > ${revision} or job.priority = 'batch' and exists (
  select from job as session
  where session.revision > ${revision} and session.priority = 'interactive' and session.state = 'waiting'
    and (session.person_id = job.person_id or session.team_id = job.team_id)))`;

/** Records runs about to begin, and returns their jobs. One that was cancelled or lost its access meanwhile is left out. */
export async function startRuns(
  trx: Db,
  starts: RunStart[],
  now: Date,
  { hasBegun = false, seenRevision }: StartOptions = {},
): Promise<Job[]> {
  if (starts.length === 0) return [];
  const runs = new Map(starts.map(({ jobId, run }) => [jobId, run]));
  const waiting = await trx
    .selectFrom('job')
    .innerJoin('member', 'member.id', 'job.memberId')
    .innerJoin('course', 'course.id', 'job.courseId')
    .selectAll('job')
    .select(['endsAt', 'extendedTo', 'leftAt'])
    .where(isAnyOf('job.id', [...runs.keys()]))
    .where('state', '=', 'waiting')
    .where(({ not, lit }) => (seenRevision === undefined ? lit(true) : not(isOutdatedBy(seenRevision))))
    .execute();
  const started = waiting
    .filter((row) => hasBegun || isCurrent(row, row, now))
    .map((job) => ({ ...job, state: 'running' as const, runCount: job.runCount + 1, run: mustGet(runs, job.id) }));

  const changes = started.map(({ id, state, runCount, run }) => ({ id, state, runCount, run }));
  await updateRows(trx, 'job', changes, { key: ['id'] });
  const rows = started.map(({ id: jobId, runCount: number, memberId, run: { node, startedAtMs } }) => ({
    jobId,
    number,
    memberId,
    node,
    startedAt: new Date(startedAtMs),
  }));
  await insertRows(trx, 'run', rows);
  for (const { pool, priority, run, submittedAt } of started.filter(({ runCount }) => runCount === 1)) {
    jobWait.observe({ pool, priority }, Math.max(0, run.startedAtMs - submittedAt.getTime()) / 1000);
  }
  return started;
}

/** Marks running jobs as to be stopped for the jobs that need their place. */
export async function requestPreemptions(trx: Db, requests: { victimId: string; forJobId: string }[]): Promise<void> {
  if (requests.length === 0) return;
  const ids = requests.flatMap(({ victimId, forJobId }) => [victimId, forJobId]);
  const jobs = byId(await loadJobs(trx, ids));
  const changes = requests
    .filter(
      ({ victimId, forJobId }) => jobs.get(victimId)?.state === 'running' && jobs.get(forJobId)?.state === 'waiting',
    )
    .map(({ victimId: id, forJobId }) => ({
      id,
      yieldsTo: forJobId,
      stopRequest: mustGet(jobs, id).stopRequest ?? 'preempted',
    }));
  await updateRows(trx, 'job', changes, { key: ['id'] });
}

type Sharer = { id: number; personId: number };

/** Returns who is in a job's team today. Without a team, that is its owner. */
async function loadTeams(trx: Db, jobs: Job[]): Promise<(job: Job) => Sharer[]> {
  const teamIds = distinct(jobs.flatMap(({ teamId }) => teamId ?? []));
  const members = trx.selectFrom('member').select(['id', 'personId', 'teamId']).where('leftAt', 'is', null);
  const rows = teamIds.length > 0 ? await members.where(isAnyOf('teamId', teamIds)).orderBy('id').execute() : [];
  const teams = Map.groupBy(rows, ({ teamId }) => teamId);
  return ({ teamId, memberId, personId }) =>
    teamId === null ? [{ id: memberId, personId }] : (teams.get(teamId) ?? []);
}

/** Charges runs that have ended, frees the rest of their holds, and finishes or requeues their jobs. */
export async function endRuns(trx: Db, policies: PolicyCache, ends: RunEnd[]): Promise<void> {
  if (ends.length === 0) return;
  const jobIds = ends.map(({ jobId }) => jobId);
  const loaded = await loadJobs(trx, jobIds);
  const [budgetIds, courseIds] = [loaded.map((job) => job.budgetId), loaded.map((job) => job.courseId)];
  const budgets = await loadBudgets(trx, budgetIds);
  const teamOf = await loadTeams(trx, loaded);
  const policy = await policies.latest(trx, courseIds);
  if (!policy) return;

  const jobs = byId(loaded);
  const changedJobs: (Partial<Job> & Pick<Job, 'id' | 'number' | 'state'>)[] = [];
  const runs: Partial<Run>[] = [];
  const charges: NewEntry[] = [];
  const notices: Notice[] = [];
  for (const end of ends) {
    const { jobId, runNumber, startedAt, endedAt, cpuSeconds, peakMemoryBytes } = end;
    const job = jobs.get(jobId);
    if (job?.state !== 'running' || job.runCount !== runNumber) continue;
    jobs.delete(jobId);
    const { courseId, budgetId, jobType, memberId } = job;
    const [budget, { settings }, team] = [mustGet(budgets, budgetId), policy.course(courseId), teamOf(job)];

    const { outcome, chargedSeconds, job: next } = settle(job, end, remainingSeconds(budget, settings));
    const notice = hoursLowNotice(
      budget,
      settings,
      chargedSeconds,
      team.map(({ personId }) => personId),
    );
    budget.usedSeconds += chargedSeconds;
    budget.heldSeconds += next.heldSeconds - job.heldSeconds;

    changedJobs.push({ id: jobId, number: job.number, ...next, run: null, stopRequest: null, yieldsTo: null });
    runs.push({ jobId, number: runNumber, startedAt, endedAt, outcome, chargedSeconds, cpuSeconds, peakMemoryBytes });
    if (outcome === 'preempted') preemptions.inc({ pool: job.pool });
    if (notice) notices.push(notice);
    if (chargedSeconds === 0) continue;
    const sharers = budget.holderKind === 'ta' ? null : distinct([...team.map(({ id }) => id), memberId]);
    charges.push({
      courseId,
      budgetId,
      kind: 'charge',
      seconds: chargedSeconds,
      at: endedAt,
      jobType,
      jobId,
      runNumber,
      memberId,
      sharers,
    });
  }

  const now = new Date();
  await updateRows(trx, 'job', changedJobs, { key: ['id'] });
  await updateRows(trx, 'run', runs, { key: ['jobId', 'number'] });
  await postEntries(trx, charges);
  await addToDailyUse(trx, charges, policy.site.timezone);
  await releaseHolds(trx, budgets, now);
  await eraseSecrets(trx, changedJobs);
  for (const notice of notices) await publish(trx, 'notice', notice, { requestId: randomUUID() });

  // Edits and team moves passed these jobs by while they ran.
  const requeued = changedJobs.filter(({ state }) => state === 'waiting').map(({ id }) => id);
  if (requeued.length > 0) await reviewJobs(trx, policies, isAnyOf('job.id', requeued), now);
}
