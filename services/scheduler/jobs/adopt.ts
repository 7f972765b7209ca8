import { randomUUID } from 'node:crypto';
import type { Resources } from '#policy/resources.ts';
import { checkAccess } from '../admission/access.ts';
import { type Admission, admitSized } from '../admission/admit.ts';
import { loadStandings } from '../admission/load.ts';
import { isRefusal, type Refusal } from '../admission/refusal.ts';
import type { Purse, Standing } from '../admission/standing.ts';
import { remainingSeconds } from '../ledger/balance.ts';
import { loadBudgets } from '../ledger/budgets.ts';
import type { PolicyCache } from '../policy.ts';
import type { Budget, Db, NewJob } from '../tables.ts';
import { Intake, newJob } from './intake.ts';

/** A job that reached the engine without passing through Bursar. */
export interface Adoption {
  engineId: string;
  login: string;
  /** It is charged here, even if its owner has since moved or left. */
  budgetId: number;
  jobType: string;
  name: string | null;
  /** The tasks with the same key in one call become one array. */
  array: { key: string; task: number } | null;
  resources: Resources;
  timeLimitSeconds: number;
  submittedAt: Date;
  /** It runs, or ran already. */
  hasBegun: boolean;
  /** Its limit times its rate, or for a finished job just what its runs cost. */
  holdSeconds: number;
}

function purseFor({ jobType }: Adoption, standing: Standing, budget: Budget): Purse | undefined {
  const seat = standing.seats.find(({ course }) => course.id === budget.courseId);
  const account = seat?.course.accounts.find((each) => each.jobType === jobType) ?? seat?.course.accounts[0];
  return seat && account && { seat, account, budget };
}

/** The engine has already judged the job's size. What has begun cannot be refused, only paid for as far as possible. */
function judge(
  adoption: Adoption,
  purse: Purse,
  standing: Standing,
  now: Date,
): { admission: Admission; refusal?: Refusal } {
  const { resources, timeLimitSeconds, hasBegun } = adoption;
  const holding = (holdSeconds: number): Admission => ({
    ...purse,
    standing,
    resources,
    timeLimitSeconds,
    holdSeconds,
    displaced: [],
  });
  if (hasBegun) {
    return {
      admission: holding(Math.min(adoption.holdSeconds, remainingSeconds(purse.budget, purse.seat.course.settings))),
    };
  }
  const decision = checkAccess(purse.seat, standing, now) ?? admitSized(adoption, {}, purse, standing);
  return isRefusal(decision) ? { admission: holding(0), refusal: decision } : { admission: decision };
}

/**
 * Records such jobs as waiting and holds their hours, in the order given. One that is refused is recorded as cancelled,
 * with the reason. The answer has undefined for a login that was never in the budget's course.
 */
export async function adoptJobs(
  trx: Db,
  policies: PolicyCache,
  adoptions: Adoption[],
  now: Date,
): Promise<(NewJob | undefined)[]> {
  if (adoptions.length === 0) return [];
  const standings = await loadStandings(
    trx,
    policies,
    adoptions.map(({ login }) => login),
    now,
  );
  const budgets = await loadBudgets(
    trx,
    adoptions.map(({ budgetId }) => budgetId),
  );
  const intake = await Intake.open(trx);

  const arrayNumbers = new Map<string, number>();
  const jobs = adoptions.map((adoption) => {
    const { engineId, name, array, submittedAt } = adoption;
    const [standing, budget] = [standings.get(adoption.login), budgets.get(adoption.budgetId)];
    const purse = standing && budget && purseFor(adoption, standing, budget);
    if (!standing || !purse) return undefined;

    const number =
      (array && arrayNumbers.get(array.key)) ??
      intake.addSubmission({
        command: null,
        script: null,
        workdir: null,
        env: null,
        wantsPort: false,
        requestId: randomUUID(),
      });
    if (array) arrayNumbers.set(array.key, number);
    const { admission, refusal } = judge(adoption, purse, standing, now);
    const job: NewJob = {
      ...newJob(admission, { number, task: array?.task ?? null, name, engineId, submittedAt }),
      ...(refusal && { state: 'cancelled', reason: refusal.detail, endedAt: now }),
    };
    intake.addJob(job, admission);
    return job;
  });
  await intake.save(trx);
  return jobs;
}
