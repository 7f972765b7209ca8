import assert from 'node:assert/strict';

const total = (jobs, key) => jobs.reduce((sum, job) => sum + job.resources[key], 0);
const AMOUNTS = ['cpus', 'memoryBytes', 'gpus'];

/** Watches what happens and keeps books of its own. It shares no code with admission, planning or the ledger. */
export class Auditor {
  running = new Map();
  charged = new Map();
  /** By when each job that others were preempted for must have started. */
  owed = new Map();

  constructor({ nodes, overcommit, perUser }, { budgetSeconds, graceMs, windows }) {
    Object.assign(this, { nodes, overcommit, perUser, budgetSeconds, graceMs, windows });
  }

  fits(jobs, node) {
    return (
      total(jobs, 'cpus') <= node.cpus * this.overcommit &&
      total(jobs, 'memoryBytes') <= node.memoryBytes &&
      (node.sharedGpu || total(jobs, 'gpus') <= node.gpus)
    );
  }

  suits({ resources: { gpus, gpuModel, cpus } }, node) {
    return gpus <= node.gpus && cpus <= node.cpus && (gpuModel === null || gpuModel === node.gpuModel);
  }

  on(node) {
    return [...this.running.values()].filter(({ run }) => run.node === node.name);
  }

  started(job, nowMs, outOfService) {
    this.running.set(job.id, job);
    this.owed.delete(job.id);
    const node = this.nodes.find(({ name }) => name === job.run.node);
    assert(!outOfService.has(node.name) && this.suits(job, node), 'started on an unsuitable node');
    assert(this.fits(this.on(node), node), 'a node is over-allocated');
    const slots = this.on(node).flatMap(({ run }) => run.gpuSlots);
    assert(node.sharedGpu || new Set(slots).size === total(this.on(node), 'gpus'), 'a GPU is given twice');
    const endMs = nowMs + (job.heldSeconds / Math.max(1, job.resources.gpus)) * 1000;
    const runsInto = (window) => window.node === node.name && window.startsAtMs < endMs && nowMs < window.endsAtMs;
    assert(!this.windows.some(runsInto), 'started into maintenance');

    const all = [...this.running.values()];
    const own = all.filter(({ personId }) => personId === job.personId);
    assert(own.length <= (this.perUser.running ?? Infinity), 'the running limit is passed');
    for (const key of AMOUNTS) assert(total(own, key) <= (this.perUser[key] ?? Infinity), `the ${key} limit is passed`);
    assert(new Set(own.map(({ run }) => run.node)).size <= (this.perUser.nodes ?? Infinity), 'the node cap is passed');
    const isTeammate = (other) => job.teamId !== null && other.teamId === job.teamId && other.personId !== job.personId;
    assert(!all.some(isTeammate), 'two teammates run at once');
  }

  /** `victims` are all of this pass's, and `coming` all the waiting notebooks for which this node is making room. */
  preempted(victim, newcomer, { victims, coming, isOnlyNotebook, outOfService, nowMs }) {
    assert(victim.priority === 'batch' && newcomer.priority === 'interactive', 'the wrong kinds of job preempt');
    assert(victim.stopRequest === null, 'a job is preempted twice');
    const node = this.nodes.find(({ name }) => name === victim.run.node);
    const staying = this.on(node).filter((job) => job.stopRequest === null && !victims.includes(job));
    assert(this.fits([...staying, ...coming], node), 'preemption frees too little');
    assert(!this.fits([...staying, ...coming, victim], node), 'a victim was not needed');
    if (this.windows.length > 0) return;
    this.owed.set(newcomer.id, Math.min(this.owed.get(newcomer.id) ?? Infinity, nowMs + this.graceMs));
    const hasRoom = (other) =>
      !outOfService.has(other.name) && this.suits(newcomer, other) && this.fits([...this.on(other), newcomer], other);
    assert(!isOnlyNotebook || this.perUser.nodes || !this.nodes.some(hasRoom), 'preempted beside a free node');
  }

  ended(job, outcome, nowMs) {
    this.running.delete(job.id);
    const seconds = Math.max(1, (nowMs - job.run.startedAtMs) / 1000) * Math.max(1, job.resources.gpus);
    const cost = outcome === 'lost' ? 0 : Math.min(seconds, job.heldSeconds);
    this.charged.set(job.budgetId, (this.charged.get(job.budgetId) ?? 0) + cost);
  }

  /** After every pass. */
  check(unfinished, budgets, outOfService, nowMs) {
    for (const { id, usedSeconds, heldSeconds } of budgets) {
      const held = unfinished.reduce((sum, job) => sum + (job.budgetId === id ? job.heldSeconds : 0), 0);
      assert.equal(usedSeconds, this.charged.get(id) ?? 0, 'charges do not match the time run');
      assert.equal(heldSeconds, held, 'holds do not match the unfinished jobs');
      assert(usedSeconds + heldSeconds <= this.budgetSeconds, 'a budget is negative');
    }
    for (const { personId } of unfinished) {
      // Waiting batch jobs never keep a notebook out, so one may come on top of the limit.
      const own = unfinished.filter((job) => job.personId === personId && job.priority === 'batch');
      assert(own.length <= (this.perUser.submitted ?? Infinity), 'the submit limit is passed');
    }
    for (const [id, byMs] of this.owed) {
      if (outOfService.size > 0 || !unfinished.some((job) => job.id === id)) this.owed.delete(id);
      else assert(nowMs < byMs, 'a notebook did not start one grace period after its preemption');
    }
    const isOpen = outOfService.size === 0 && this.windows.every(({ endsAtMs }) => endsAtMs <= nowMs);
    assert(!isOpen || this.running.size > 0 || unfinished.length === 0, 'jobs starve on an idle cluster');
  }
}
