import { type Expression, type SqlBool, sql } from 'kysely';
import type { Refund, RefundResult } from '#api/scheduler/ledger.ts';
import { distinct, sum } from '#shared/collections.ts';
import { audit } from '#shared/events/outbox.ts';
import type { Caller, Origin } from '#shared/http/caller.ts';
import { invalid, Problem } from '#shared/problem.ts';
import { jobNotFound, selectJobs, withId } from '../jobs/store.ts';
import type { PolicyCache } from '../policy.ts';
import type { Db, Job } from '../tables.ts';
import { addToDailyUse, type NewEntry, postWithNote } from './entries.ts';
import { carryRefunds } from './regroup.ts';
import { spanWithin, uncoveredSeconds } from './spans.ts';
import type { Span } from './tables.ts';

interface ChargedRun extends Pick<Job, 'courseId' | 'budgetId' | 'jobType' | 'memberId'> {
  jobId: string;
  runNumber: number;
  startedAt: Date;
  endedAt: Date | null;
  chargedSeconds: number | null;
  sharers: number[] | null;
  refunded: Span[] | null;
}

/** A refund goes to the holder that paid, in whichever pot that job type's spending is by now. */
async function loadRuns(trx: Db, condition: Expression<SqlBool>): Promise<ChargedRun[]> {
  const { rows } = await sql<ChargedRun>`
    select run.job_id, run.number as run_number, started_at, run.ended_at, charged_seconds,
      job.course_id, job.job_type, job.member_id,
      (select sharers from ledger where kind = 'charge' and job_id = run.job_id and run_number = run.number),
      (select json_agg(span) from ledger where kind = 'refund' and job_id = run.job_id and run_number = run.number)
        as refunded,
      (select later.budget_id from ledger as charge
        join budget as payer on payer.id = charge.budget_id
        join budget as pot using (holder_id, holder_kind)
        join ledger as later on later.budget_id = pot.id and later.id >= charge.id and later.job_type = charge.job_type
        where charge.kind = 'charge' and charge.job_id = run.job_id and charge.run_number = run.number
          and later.kind in ('charge', 'carried') and later.seconds > 0
        order by later.id desc limit 1) as budget_id
    from run join job on job.id = run.job_id
    where ${condition}`.execute(trx);
  return rows;
}

interface Target {
  subject: string;
  condition: Expression<SqlBool>;
  period?: { from: Date; to: Date };
  job?: Job;
}

async function targetOf(trx: Db, { job: id, node, from, to }: Refund): Promise<Target> {
  if (id && !node && !from && !to) {
    const job = await withId(selectJobs(trx), id).limit(1).executeTakeFirst();
    if (!job) throw jobNotFound(id);
    return { subject: id, job, condition: job.id === id ? sql`job.id = ${id}` : sql`job.number = ${job.number}` };
  }
  if (id || !node || !from || !to)
    throw invalid([{ path: '', message: 'must give either job, or node with from and to' }]);
  const period = { from: new Date(from), to: new Date(to) };
  if (period.to <= period.from) throw invalid([{ path: 'to', message: 'must be after from' }]);
  const overlaps = sql`started_at < ${period.to} and (run.ended_at > ${period.from} or run.ended_at is null)`;
  return { subject: node, period, condition: sql`node = ${node} and ${overlaps}` };
}

function nothingToRefund({ subject, job }: Target, runs: ChargedRun[], stillRunning: string[]): Problem {
  const what = job ? `Job ${subject}` : `That period on ${subject}`;
  if (runs.some(({ refunded }) => refunded)) {
    return new Problem(409, 'already_refunded', `${what} has been refunded already.`, { stillRunning });
  }
  const advice = stillRunning.length > 0 ? ' A run is charged when it ends, so refund it then.' : '';
  return new Problem(409, 'nothing_to_refund', `${what} has no charges.${advice}`, { stillRunning });
}

/** Gives back what a job was charged, or the part of every run on a node that falls in a period. */
export async function refund(
  trx: Db,
  policies: PolicyCache,
  order: Refund,
  { caller, origin, isDryRun }: { caller: Caller; origin: Origin; isDryRun: boolean },
): Promise<RefundResult> {
  const target = await targetOf(trx, order);
  const runs = await loadRuns(trx, target.condition);
  const entries = runs.flatMap(({ startedAt, endedAt, chargedSeconds, refunded, ...ofRun }): NewEntry[] => {
    if (!endedAt || !chargedSeconds) return [];
    const span: Span = target.period
      ? spanWithin({ startedAt, endedAt, chargedSeconds }, target.period)
      : [0, chargedSeconds];
    const seconds = uncoveredSeconds(span, refunded ?? []);
    return seconds > 0 ? [{ ...ofRun, kind: 'refund', seconds, span, at: endedAt }] : [];
  });
  const stillRunning = distinct(runs.filter(({ endedAt }) => !endedAt).map(({ jobId }) => jobId));
  if (entries.length === 0) throw nothingToRefund(target, runs, stillRunning);
  const result = { runs: entries.length, refundedSeconds: sum(entries, ({ seconds }) => seconds), stillRunning };
  if (isDryRun) return result;

  const byCourse = Map.groupBy(entries, ({ courseId }) => courseId);
  const policy = await policies.latest(trx, [...byCourse.keys()]);
  if (!policy) throw new Error('There are charges but no site');
  // The day's use falls on the day of the run, while the statement shows when the hours came back.
  await addToDailyUse(trx, entries, policy.site.timezone);
  const { subject, job, period } = target;
  const { reason } = order;
  const at = new Date();
  await postWithNote(
    trx,
    entries.map((entry) => ({ ...entry, at })),
    { by: caller, reason, subjectPersonId: job?.personId },
  );
  for (const [courseId, ofCourse] of byCourse) {
    const memberIds = distinct(ofCourse.flatMap(({ sharers }) => sharers ?? []));
    await carryRefunds(trx, policy.course(courseId), memberIds, at);
  }
  const details = { ...period, runs: result.runs, refundedSeconds: result.refundedSeconds };
  await audit(
    trx,
    { ...origin, reason },
    { action: 'budget.refund', subject, courseId: job?.courseId ?? null, details },
  );
  return result;
}
