import type { Submission } from '#api/scheduler/jobs.ts';
import { given, ifGiven } from '#policy/fields.ts';
import { toSeconds } from '#policy/quantities.ts';
import { readAmounts } from '#policy/resources.ts';
import { insertRows } from '#shared/db/rows.ts';
import { type Admission, admit, type JobRequest } from '../admission/admit.ts';
import { loadStandings } from '../admission/load.ts';
import { isRefusal, type Refusal } from '../admission/refusal.ts';
import { saveBudgets } from '../ledger/budgets.ts';
import type { PolicyCache } from '../policy.ts';
import type { Budget, Db, NewJob, StoredSubmission } from '../tables.ts';

export interface SubmitRequest {
  login: string;
  submission: Submission;
  requestId: string;
  isDryRun: boolean;
}

function jobRequestOf({ login, submission: { account, timeLimit, resources } }: SubmitRequest): JobRequest {
  return {
    login,
    account: account.toLowerCase(),
    timeLimitSeconds: ifGiven(timeLimit, toSeconds),
    resources: { ...readAmounts(resources), ...given({ gpuModel: resources?.gpuModel }) },
  };
}

function newJob(number: number, name: string | null, admission: Admission, now: Date): NewJob {
  const { standing, seat, account, budget } = admission;
  return {
    id: String(number),
    number,
    task: null,
    name,
    personId: standing.person.id,
    memberId: seat.member.id,
    courseId: seat.course.id,
    teamId: seat.member.teamId,
    budgetId: budget.id,
    account: account.name,
    jobType: account.jobType,
    pool: account.pool.name,
    priority: account.priority,
    resources: admission.resources,
    timeLimitSeconds: admission.timeLimitSeconds,
    graceSeconds: account.graceSeconds,
    heldSeconds: admission.holdSeconds,
    state: 'waiting',
    reason: null,
    exitCode: null,
    stopRequest: null,
    yieldsTo: null,
    runCount: 0,
    lostCount: 0,
    run: null,
    submittedAt: now,
    endedAt: null,
  };
}

/** Enters an accepted job in the loaded standings, so that the next request of the batch is judged with it there. */
function book(job: NewJob, { standing, seat, budget }: Admission): void {
  const unfinished = { ...job, login: standing.person.login };
  budget.heldSeconds += job.heldSeconds;
  standing.jobs.push(unfinished);
  seat.teamJobs.push(unfinished);
}

/** Load, decide, write, for a list of requests in one serial transaction. A refusal fails only its own request. */
export async function submitJobs(
  trx: Db,
  policies: PolicyCache,
  requests: SubmitRequest[],
  now: Date,
): Promise<(NewJob | Refusal)[]> {
  const standings = await loadStandings(
    trx,
    policies,
    requests.map(({ login }) => login),
  );
  const last = await trx
    .selectFrom('submission')
    .select(({ fn }) => fn.max('number').as('number'))
    .executeTakeFirst();

  const jobs: NewJob[] = [];
  const submissions: StoredSubmission[] = [];
  const budgets = new Set<Budget>();
  const answers = requests.map((request) => {
    const admission = admit(jobRequestOf(request), standings.get(request.login), now);
    if (isRefusal(admission)) return admission;
    const { command = null, script = null, workdir = null, env = null, name = null, port = false } = request.submission;
    const job = newJob((last?.number ?? 0) + submissions.length + 1, name, admission, now);
    if (request.isDryRun) return job;
    book(job, admission);
    jobs.push(job);
    submissions.push({
      number: job.number,
      command,
      script,
      workdir,
      env,
      wantsPort: port,
      requestId: request.requestId,
    });
    budgets.add(admission.budget);
    return job;
  });

  await insertRows(trx, 'submission', submissions);
  await insertRows(trx, 'job', jobs);
  await saveBudgets(trx, budgets);
  return answers;
}
