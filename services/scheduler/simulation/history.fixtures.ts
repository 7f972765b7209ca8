import { accountsOf } from '#policy/accounts.ts';
import { readSite } from '#policy/site.ts';
import { admit } from '../admission/admit.ts';
import { isRefusal } from '../admission/refusal.ts';
import { remainingSeconds } from '../ledger/balance.ts';
import { runLimitSeconds, settle } from '../ledger/settle.ts';
import { Backlog } from '../planning/backlog.ts';
import { queuedJob, runningJob } from '../planning/jobs.ts';
import { plan } from '../planning/plan.ts';
import { Auditor } from './auditor.fixtures.ts';

const HOUR = 3600;
const GRACE_SECONDS = 10;

function randomSite({ between, pick }) {
  const nodes = ['a', 'b', 'c'].slice(0, between(1, 3)).map((name) => ({
    name,
    cpus: pick([4, 8]),
    memory: pick(['8GB', '16GB']),
    gpus: pick([1, 2, 4]),
    gpuModel: pick(['rtx', 'gtx']),
    sharedGpu: between(0, 9) === 0,
  }));
  const perUser = pick([
    {},
    {},
    { running: 1, submitted: 3 },
    { running: 2 },
    { cpus: 4, memory: '8GB' },
    { gpus: 2 },
    { nodes: 1 },
  ]);
  const grace = `${GRACE_SECONDS}s`;
  return readSite({
    name: 'random',
    timezone: 'UTC',
    pools: { gpu: { nodes, perUser, overcommit: pick([1, 1, 2]), order: pick(['fair', 'fair', 'arrival']) } },
    jobTypes: { jupyter: { priority: 'interactive', maxRuntime: '2h', grace }, jobs: { maxRuntime: '7d', grace } },
  });
}

/** One course on a random site, with the scheduler's three rules and nothing else of it: no tables, no processes. */
export class History {
  seen = { accepted: 0, refused: 0, preempted: 0, displaced: 0, lost: 0, overdue: 0 };
  nowMs = 0;
  jobs = [];
  timers = [];
  outOfService = new Set();
  promises = new Map();

  constructor(random) {
    const { between, pick } = random;
    const site = randomSite(random);
    const budgetSeconds = pick([10, 200, 2000]) * HOUR;
    const teamSize = pick([1, 1, 2, 3]);
    const settings = { budget: `${budgetSeconds}s`, jobTypes: { jupyter: {}, jobs: {} } };
    const course = { id: 1, tag: 'c', bareJobType: null, endsAt: null, suspended: false, settings };
    this.random = random;
    this.course = { ...course, accounts: accountsOf(site, course) };
    this.pool = site.pools.get('gpu');
    this.budgets = Array.from({ length: 6 / teamSize }, (_, id) => ({
      id,
      courseId: 1,
      holderKind: teamSize > 1 ? 'team' : 'student',
      pot: '',
      addedSeconds: 0,
      usedSeconds: 0,
      heldSeconds: 0,
    }));
    this.teamSize = teamSize;

    const startsAtMs = between(1, 50) * HOUR * 1000;
    const window = { node: 'a', startsAtMs, endsAtMs: startsAtMs + 4 * HOUR * 1000, seats: null };
    const windows = between(0, 4) === 0 ? [window] : [];
    this.holds = Map.groupBy(windows, ({ node }) => node);
    this.auditor = new Auditor(this.pool, { budgetSeconds, graceMs: GRACE_SECONDS * 1000, windows });
    this.timers.push({ atMs: window.endsAtMs, happen: () => {} });
  }

  after(seconds, happen) {
    this.timers.push({ atMs: this.nowMs + seconds * 1000, happen });
  }

  /** Plays some random actions, and then on until nothing more happens. */
  play(actions) {
    const { between, pick } = this.random;
    for (let [count, seconds] = [0, 0]; count < actions; count++) {
      seconds += pick([0, 0, 3, 600, between(1, 8) * HOUR]);
      const kind = between(0, 19);
      this.after(seconds, () => (kind === 0 ? this.failNode() : kind < 3 ? this.cancel() : this.submit()));
    }
    while (this.timers.length > 0) {
      this.nowMs = Math.min(...this.timers.map(({ atMs }) => atMs));
      const due = this.timers.filter(({ atMs }) => atMs === this.nowMs);
      this.timers = this.timers.filter(({ atMs }) => atMs > this.nowMs);
      for (const { happen } of due) happen();
      this.pass();
      this.auditor.check(this.jobs, this.budgets, this.outOfService, this.nowMs);
    }
  }

  standingOf(personId) {
    const budget = this.budgets[Math.floor(personId / this.teamSize)];
    const teamId = this.teamSize > 1 ? budget.id : null;
    const own = this.jobs.filter((job) => job.personId === personId);
    const holdsSlot = (job) => job.state === 'running' || job.priority === 'interactive';
    const seat = {
      course: this.course,
      teamName: null,
      budgets: [budget],
      runtimeExceptions: [],
      member: { id: personId, role: 'student', teamId, extendedTo: null, leftAt: null },
      teamJobs: this.jobs.filter((job) => teamId !== null && job.teamId === teamId && holdsSlot(job)),
    };
    return {
      person: { id: personId, login: `p${personId}`, uid: 60_000 + personId, suspended: false },
      timezone: 'UTC',
      engine: 'local',
      overQuota: null,
      seats: [seat],
      submitted: new Map([['gpu', own.length]]),
      jobs: own.filter(holdsSlot),
    };
  }

  submit() {
    const { between, pick } = this.random;
    const standing = this.standingOf(between(0, 5));
    const { id: personId, login } = standing.person;
    const isNotebook = between(0, 2) === 0;
    const resources = { gpus: pick([0, 1, 1, 1, 2]), cpus: pick([1, 1, 2, 4]), memoryBytes: pick([1e9, 4e9]) };
    const request = {
      login,
      account: isNotebook ? 'c_jupyter' : 'c_jobs',
      displace: isNotebook && pick([true, false]),
      timeLimitSeconds: isNotebook ? pick([HOUR, 2 * HOUR]) : pick([600, HOUR, 8 * HOUR, 72 * HOUR]),
      resources: { ...resources, ...pick([{}, {}, {}, { gpuModel: 'rtx' }]) },
    };
    const admission = admit(request, standing, new Date(this.nowMs));
    if (isRefusal(admission)) return this.seen.refused++;

    const { account, budget, seat, holdSeconds, timeLimitSeconds } = admission;
    const number = ++this.seen.accepted;
    budget.heldSeconds += holdSeconds;
    this.jobs.push({
      id: String(number),
      number,
      task: null,
      login,
      personId,
      teamId: seat.member.teamId,
      courseId: 1,
      budgetId: budget.id,
      jobType: account.jobType,
      pool: 'gpu',
      priority: account.priority,
      resources: admission.resources,
      timeLimitSeconds,
      graceSeconds: GRACE_SECONDS,
      heldSeconds: holdSeconds,
      state: 'waiting',
      reason: null,
      stopRequest: null,
      yieldsTo: null,
      lostCount: 0,
      run: null,
      submittedAt: new Date(this.nowMs),
    });
    for (const id of admission.displaced) {
      this.seen.displaced++;
      this.stop(this.job(id), 'preempted', String(number));
    }
  }

  job(id) {
    return this.jobs.find((job) => job.id === id);
  }

  cancel() {
    const job = this.random.pick(this.jobs);
    if (job?.run) this.stop(job, 'cancelled');
    else if (job) this.rewrite(job, { state: 'cancelled', heldSeconds: 0 });
  }

  failNode() {
    const { name } = this.random.pick(this.pool.nodes);
    this.outOfService.add(name);
    this.after(HOUR, () => this.outOfService.delete(name));
    for (const job of this.jobs.filter(({ run, stopRequest }) => run?.node === name && stopRequest !== 'cancelled')) {
      this.seen.lost++;
      job.stopRequest = 'lost';
      this.end(job, job.run, 'stopped');
    }
  }

  stop(job, stopRequest, yieldsTo = job.yieldsTo) {
    const { run } = job;
    Object.assign(job, { stopRequest: job.stopRequest === 'cancelled' ? 'cancelled' : stopRequest, yieldsTo });
    this.after(this.random.between(1, GRACE_SECONDS), () => this.end(job, run, 'stopped'));
  }

  end(job, run, cause) {
    if (job.run !== run) return;
    const budget = this.budgets[job.budgetId];
    const end = { cause, startedAt: new Date(run.startedAtMs), endedAt: new Date(this.nowMs), exitCode: 0 };
    const { outcome, chargedSeconds, job: next } = settle(job, end, remainingSeconds(budget, this.course.settings));
    this.auditor.ended(job, outcome, this.nowMs);
    budget.usedSeconds += chargedSeconds;
    this.rewrite(job, { ...next, run: null, stopRequest: null, yieldsTo: null });
  }

  rewrite(job, changes) {
    this.budgets[job.budgetId].heldSeconds += changes.heldSeconds - job.heldSeconds;
    Object.assign(job, changes);
    if (job.state !== 'waiting') this.jobs = this.jobs.filter((other) => other !== job);
  }

  pass() {
    const { nowMs, outOfService, holds } = this;
    const queued = (job) => queuedJob(job, this.course.accounts);
    const waiting = this.jobs.filter(({ run }) => !run);
    const running = this.jobs.filter(({ run }) => run).map((job) => runningJob(queued(job), job));
    const { starts, preemptions, promises } = plan({
      nowMs,
      pools: [this.pool],
      outOfService,
      holds,
      running,
      promises: this.promises,
      waiting: new Backlog(waiting.map(queued)),
    });
    this.promises = promises;

    for (const { jobId, node, gpuSlots } of starts) {
      const job = this.job(jobId);
      const run = { node, gpuSlots, startedAtMs: nowMs };
      Object.assign(job, { state: 'running', run });
      this.auditor.started(job, nowMs, outOfService);
      if (nowMs - job.submittedAt >= 48 * HOUR * 1000) this.seen.overdue++;
      const limit = runLimitSeconds(job);
      const seconds = this.random.pick([limit, this.random.between(1, limit)]);
      this.after(seconds, () => this.end(job, run, seconds === limit ? 'timeout' : 'completed'));
    }

    const victims = preemptions.map(({ victimId }) => this.job(victimId));
    const isOnlyNotebook =
      waiting.filter(({ priority }) => priority === 'interactive').length === 1 && starts.length === 0;
    for (const [index, { forJobId }] of preemptions.entries()) {
      const coming = waiting.filter(({ id }) => promises.get(id) === victims[index].run.node);
      this.auditor.preempted(victims[index], this.job(forJobId), {
        victims,
        coming,
        isOnlyNotebook,
        outOfService,
        nowMs,
      });
    }
    for (const [index, { forJobId }] of preemptions.entries()) this.stop(victims[index], 'preempted', forJobId);
    this.seen.preempted += victims.length;
  }
}
