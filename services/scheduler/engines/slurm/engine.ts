import { setTimeout as delay } from 'node:timers/promises';
import { batched } from '#shared/batched.ts';
import { unlessBusy } from '#shared/db/locks.ts';
import { startLoop } from '#shared/loop.ts';
import { errorMessage } from '#shared/problem.ts';
import { isRoot } from '#shared/settings.ts';
import { CAPACITY_CHANNEL } from '../../capacity/tables.ts';
import type { Context } from '../../context.ts';
import { JOBS_CHANNEL } from '../../jobs/migration.ts';
import type { Engine } from '../engine.ts';
import { loadIdentities } from '../identity.ts';
import { readOutputAs } from '../output.ts';
import { Director } from './jobs/director.ts';
import { Observer } from './jobs/observer.ts';
import { type QueueEntry, readQueue } from './jobs/queue.ts';
import { readForeignAccounts } from './sync/actual.ts';
import { Syncer } from './syncer.ts';

const BUSY_POLL_MS = 500;
const IDLE_POLL_MS = 2000;
const SLOWEST_POLL_MS = 5000;
/** With a long queue, polls are spaced to take about one part in this many of the time. */
const POLL_SHARE = 5;
const SYNC_CHECK_MS = 2000;
const LOCK_RETRY_MS = 100;
const POLL_LOCK = 'scheduler.slurm.poll';
const SYNC_LOCK = 'scheduler.slurm.sync';

/** Lets Slurm place and preempt. One loop follows its jobs, and another keeps its accounts as the policy says. */
export function startSlurmEngine(context: Context): Engine {
  const { db, policies, notifications, stateDir, log } = context;
  const observer = new Observer(context);
  const director = new Director(context);
  let pollError: string | null = null;

  /** Replicas take turns, so that only one polls at a time. */
  async function pollInTurn(): Promise<QueueEntry[]> {
    let queue: QueueEntry[] = [];
    const poll = async (): Promise<void> => {
      queue = await readQueue();
      await observer.observe(queue, new Date());
      await director.direct(queue, new Date());
    };
    while (!(await unlessBusy(db, POLL_LOCK, poll))) await delay(LOCK_RETRY_MS);
    return queue;
  }
  const poll = batched(
    async (callers: undefined[]) => Array(callers.length).fill(await pollInTurn()) as QueueEntry[][],
  );

  const syncer = new Syncer(context, async () => {
    const queue = await poll(undefined);
    // Slurm's counters may hold runs that the ledger does not have yet.
    if (observer.error) throw new Error(observer.error);
    return queue.filter(({ phase }) => phase !== 'finished');
  });

  const polling = startLoop({ name: 'slurm poll', everyMs: SLOWEST_POLL_MS, log }, async () => {
    const startedMs = Date.now();
    const error = await poll(undefined).then(() => null, errorMessage);
    if (error && error !== pollError) log.error({ error }, 'could not poll Slurm');
    pollError = error;
    if (error || observer.error) return IDLE_POLL_MS;
    const usualMs = director.unfinishedCount > 0 || observer.isBehind ? BUSY_POLL_MS : IDLE_POLL_MS;
    return Math.max(usualMs, (Date.now() - startedMs) * (POLL_SHARE - 1));
  });
  const syncing = startLoop({ name: 'slurm sync', everyMs: SYNC_CHECK_MS, log }, async () => {
    if (!(await syncer.isDue())) return SYNC_CHECK_MS;
    await unlessBusy(db, SYNC_LOCK, () => syncer.sync());
    return LOCK_RETRY_MS;
  });

  function wake(): void {
    syncer.invalidate();
    syncing.wake();
  }
  const subscriptions = [
    notifications.on(CAPACITY_CHANNEL, wake),
    notifications.on(JOBS_CHANNEL, () => {
      polling.wake();
      syncing.wake();
    }),
  ];

  return {
    switchesUser: isRoot(),
    findings: () => syncer.findings,
    wake,
    waitOf: (jobId) => director.waits.get(jobId),
    nodesOf: (jobId) => director.spans.get(jobId),
    syncStatus() {
      const { status } = syncer;
      return { ...status, error: pollError ?? observer.error ?? status.error };
    },
    nodeStates: () => syncer.nodeStates,
    // A course can be created while Slurm is down. If its name then proves to be taken, the sync reports a conflict.
    foreignAccounts: () => readForeignAccounts().catch(() => syncer.foreignAccounts),
    async readOutput({ id, personId }, part) {
      const policy = await policies.latest(db);
      const identity = policy && (await loadIdentities(db, policy, stateDir, [personId])).get(personId);
      const link = await db.selectFrom('slurmLink').select('outputPath').where('jobId', '=', id).executeTakeFirst();
      return identity ? readOutputAs(identity, id, part, link?.outputPath ?? undefined) : '';
    },
    async stop() {
      for (const unsubscribe of subscriptions) unsubscribe();
      await Promise.all([syncing.stop(), polling.stop()]);
      policies.useNodes(undefined);
    },
  };
}
