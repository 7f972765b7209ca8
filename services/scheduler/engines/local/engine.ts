import { startLoop } from '#shared/loop.ts';
import { isRoot } from '#shared/settings.ts';
import type { Context } from '../../context.ts';
import { JOBS_CHANNEL } from '../../jobs/migration.ts';
import { endRuns, requestPreemptions } from '../../jobs/runs.ts';
import { plan } from '../../planning/plan.ts';
import type { Plan } from '../../planning/snapshot.ts';
import type { Engine } from '../engine.ts';
import { loadIdentities } from '../identity.ts';
import { readOutputAs } from '../output.ts';
import { Queue } from './queue.ts';
import { Runner } from './runner.ts';

/** Runs that began before a restart are not this process's children, so their ends have to be looked for. */
const POLL_MS = 500;
const IDLE_MS = 10_000;

/** Runs every declared node's jobs on this host: `plan` decides, and the runner does it. */
export function startLocalEngine(context: Context): Engine {
  const { db, serially, policies, notifications, stateDir, log } = context;
  const queue = new Queue();
  const runner = new Runner(context, () => loop.wake());
  let waits: Plan['waits'] = new Map();

  async function cycle(): Promise<number> {
    await queue.refresh(db);
    const ends = runner.endsAmong(queue.running);
    if (ends.length > 0) {
      await serially((trx) => endRuns(trx, policies, ends));
      runner.forget(ends);
      await queue.refresh(db);
    }
    runner.stopRequested(queue.running);

    const policy = await policies.latest(
      db,
      queue.all.map(({ courseId }) => courseId),
    );
    if (!policy) return IDLE_MS;
    const decided = plan(queue.snapshot(policy, Date.now()));
    waits = decided.waits;
    if (decided.preemptions.length > 0) await serially((trx) => requestPreemptions(trx, decided.preemptions));
    await runner.start(decided.starts, policy);
    return queue.all.length > 0 ? POLL_MS : IDLE_MS;
  }

  const loop = startLoop({ name: 'local engine', everyMs: IDLE_MS, log }, cycle);
  const unsubscribe = notifications.on(JOBS_CHANNEL, loop.wake);

  return {
    switchesUser: isRoot(),
    findings: () => runner.findings,
    wake: loop.wake,
    waitOf: (jobId) => waits.get(jobId),
    async readOutput({ id, personId }, offsetBytes) {
      const policy = await policies.latest(db);
      const identity = policy && (await loadIdentities(db, policy, stateDir, [personId])).get(personId);
      return identity ? readOutputAs(identity, id, offsetBytes) : '';
    },
    stop() {
      unsubscribe();
      return loop.stop();
    },
  };
}
