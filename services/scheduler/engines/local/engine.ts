import { setTimeout as delay } from 'node:timers/promises';
import { startLoop } from '#shared/loop.ts';
import { isRoot } from '#shared/settings.ts';
import { loseRunsOnFailedNodes } from '../../capacity/store.ts';
import { CAPACITY_CHANNEL } from '../../capacity/tables.ts';
import type { Context } from '../../context.ts';
import { JOBS_CHANNEL } from '../../jobs/migration.ts';
import { endRuns, requestPreemptions } from '../../jobs/runs.ts';
import { plan } from '../../planning/plan.ts';
import type { Policy } from '../../policy.ts';
import type { Engine } from '../engine.ts';
import { loadIdentities } from '../identity.ts';
import { readOutputAs } from '../output.ts';
import { type Lease, tryLease } from './lease.ts';
import { Pace } from './pace.ts';
import { Queue } from './queue.ts';
import { Runner } from './runner.ts';
import { Waits } from './waits.ts';

const IDLE_MS = 10_000;
const TAKEOVER_MS = 2000;
const DISK_CHECK_MS = 200;

/**
 * Runs every declared node's jobs on this host: `plan` decides, and the runner does it. Of several schedulers one
 * holds the lease and acts. The others follow the queue, so that they can say why a job waits, and stand by.
 */
export async function startLocalEngine(context: Context): Promise<Engine> {
  const { db, serially, policies, notifications, stateDir, log } = context;
  const queue = new Queue(db, policies);
  const waits = new Waits(queue);
  const pace = new Pace(0.25);
  const runner = new Runner(context, () => loop.wake());
  const { collector, disk, scout } = runner;
  let lease: Lease | undefined;
  /** Unlike the lease, this outlasts a database that has failed for lack of space. */
  let isStandingBy = false;

  async function refresh(): Promise<void> {
    try {
      await queue.refresh(lease?.connection ?? db, new Date());
      waits.queueChanged();
    } catch (error) {
      await lease?.release();
      lease = undefined;
      throw error;
    }
  }

  async function settleEnds(): Promise<void> {
    const ends = collector.endsAmong(queue.running);
    if (ends.length === 0) return;
    await serially((trx) => endRuns(trx, policies, ends));
    collector.forget(ends);
    await refresh();
  }

  async function passOnStops(): Promise<void> {
    const { running, capacity } = queue;
    runner.stopRequested(running);
    // A start that was planned just before its node was declared failed commits after the others were marked.
    const late = running.find(
      ({ run, stopRequest }) => !stopRequest && capacity.outages.get(run?.node ?? '')?.kind === 'failed',
    );
    if (late) await serially(loseRunsOnFailedNodes);
  }

  async function startAndPreempt(policy: Policy): Promise<void> {
    const nowMs = Date.now();
    const { starts, preemptions, promises } = pace.run(() => plan(queue.snapshot(nowMs)));
    queue.promises = promises;
    if (preemptions.length > 0) await serially((trx) => requestPreemptions(trx, preemptions));
    const planned = starts.map(({ jobId, node, gpuSlots }) => ({ job: queue.job(jobId), node, gpuSlots }));
    const putOff = await runner.start(planned, policy, queue.revision);
    for (const { jobId } of starts) queue.handOver(jobId, nowMs);
    for (const { jobId, reason } of putOff) queue.handOver(jobId, nowMs, reason);
  }

  async function cycle(): Promise<number> {
    if (pace.restMs > 0) await delay(pace.restMs);
    await collector.letCrowdThin();
    lease ??= await tryLease(db);
    isStandingBy = !lease;
    await refresh();
    if (!lease) return TAKEOVER_MS;

    await settleEnds();
    await passOnStops();
    // While the site moves to another engine, the runs under way are seen to their end and nothing new begins.
    if (queue.policy?.site.engine === 'local') await startAndPreempt(queue.policy);
    return queue.restMs(Date.now());
  }

  await scout.probe();
  const loop = startLoop({ name: 'local engine', everyMs: IDLE_MS, log }, cycle);
  const diskWatch = startLoop({ name: 'disk guard', everyMs: DISK_CHECK_MS, log }, async () => {
    if (!isStandingBy) await disk.check();
  });
  const subscriptions = [
    notifications.on(JOBS_CHANNEL, loop.wake),
    notifications.on(CAPACITY_CHANNEL, () => {
      queue.capacityChanged();
      loop.wake();
    }),
  ];

  return {
    switchesUser: isRoot(),
    findings: () => scout.findings,
    wake: loop.wake,
    waitOf: (jobId) => waits.of(jobId),
    async readOutput({ id, personId }, part) {
      const policy = await policies.latest(db);
      const identity = policy && (await loadIdentities(db, policy, stateDir, [personId])).get(personId);
      return identity ? readOutputAs(identity, id, part) : '';
    },
    async stop() {
      for (const unsubscribe of subscriptions) unsubscribe();
      await Promise.all([loop.stop(), diskWatch.stop()]);
      await lease?.release();
    },
  };
}
