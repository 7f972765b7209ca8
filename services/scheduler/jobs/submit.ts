import type { Submission } from '#api/scheduler/jobs.ts';
import { toSeconds } from '#policy/quantities.ts';
import { insertRows } from '#shared/db/rows.ts';
import { admit, type JobRequest } from '../admission/admit.ts';
import { addSlotJobs, loadSeats, nameHolders } from '../admission/load.ts';
import { isRefusal, type Refusal } from '../admission/refusal.ts';
import { purseNamed, type Standing } from '../admission/standing.ts';
import type { PolicyCache } from '../policy.ts';
import { type Claim, loadReceipts, type Receipt } from '../receipts.ts';
import type { Db, NewJob, Tables } from '../tables.ts';
import { Intake, newJob } from './intake.ts';

export interface SubmitRequest {
  request: JobRequest;
  submission: Submission;
  /** The task numbers of an array. */
  tasks: number[] | undefined;
  claim: Claim | undefined;
  requestId: string;
  isDryRun: boolean;
}

export type SubmitOutcome =
  /** The job, or an array's first task. */
  | { job: NewJob }
  /** The request's key already has a receipt, for the submission with this number. */
  | { repeats: number; isSameRequest: boolean }
  | Refusal;

const isForSession = ({ account }: JobRequest, standing: Standing | undefined): boolean =>
  standing !== undefined && purseNamed(account, standing)?.account.priority === 'interactive';

/** Load, decide, write, for a list of requests in one serial transaction. A refusal fails only its own request. */
export async function submitJobs(
  trx: Db,
  policies: PolicyCache,
  requests: SubmitRequest[],
  now: Date,
): Promise<SubmitOutcome[]> {
  const logins = requests.map(({ request }) => request.login);
  const standings = await loadSeats(trx, policies, logins, now);
  if (requests.some(({ request }) => isForSession(request, standings.get(request.login)))) {
    await addSlotJobs(trx, [...standings.values()]);
  }
  const receipts = await loadReceipts<number>(
    trx,
    requests.flatMap(({ claim }) => claim ?? []),
  );
  const intake = await Intake.open(trx);

  const newReceipts: Receipt<number>[] = [];
  const leases: Tables['lease'][] = [];
  function decide({ request, submission, tasks, claim, requestId, isDryRun }: SubmitRequest): SubmitOutcome {
    const receipt = claim && receipts.get(claim.key);
    if (receipt) return { repeats: receipt.outcome, isSameRequest: receipt.fingerprint === claim.fingerprint };
    const admission = admit(request, standings.get(request.login), now);
    if (isRefusal(admission)) return admission;

    const { command = null, script = null, workdir = null, env = null, name = null, port = false } = submission;
    const number = intake.nextNumber;
    const taskJob = (task: number | null): NewJob =>
      newJob(admission, { number, task, name, engineId: null, submittedAt: now });
    const job = taskJob(tasks?.[0] ?? null);
    if (isDryRun) return { job };

    intake.addSubmission({ command, script, workdir, env, wantsPort: port, requestId });
    for (const each of tasks?.map(taskJob) ?? [job]) intake.addJob(each, admission);
    if (submission.dropIfUnpolled)
      leases.push({ number, seconds: toSeconds(submission.dropIfUnpolled), renewedAt: now });
    if (claim) {
      const issued = { ...claim, outcome: number };
      receipts.set(claim.key, issued);
      newReceipts.push(issued);
    }
    return { job };
  }
  const outcomes = requests.map(decide);

  await intake.save(trx);
  await insertRows(trx, 'lease', leases);
  await insertRows(trx, 'receipt', newReceipts);
  const explain = await nameHolders(
    trx,
    outcomes.filter((outcome) => isRefusal(outcome)),
  );
  return outcomes.map((outcome) => (isRefusal(outcome) ? explain(outcome) : outcome));
}
