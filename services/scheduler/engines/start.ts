import { sql } from 'kysely';
import type { Site } from '#policy/site.ts';
import { startLoop } from '#shared/loop.ts';
import type { Context } from '../context.ts';
import type { Engine } from './engine.ts';
import { startLocalEngine } from './local/engine.ts';
import { endTenancy, isTenant } from './slurm/tenancy.ts';

type EngineName = Site['engine'];

/** Another replica may have been the one to hear of a new site. */
const CHECK_MS = 10_000;
const CHANGING_CHECK_MS = 500;

/**
 * The engine that the site names, once the other has finished what it began. So no run ever changes hands, and jobs
 * that were only waiting go to the new engine as they are.
 */
async function choose({ db, policies }: Context): Promise<{ name: EngineName; isChanging: boolean }> {
  const site = (await policies.latest(db))?.site;
  const wanted = site?.engine ?? 'local';
  const leftover =
    wanted === 'local'
      ? sql`select from slurm_link where is_open limit 1`
      : sql`select from job where ended_at is null and state = 'running' and engine_id is null limit 1`;
  const removesAccounts = wanted === 'local' && !site?.document.slurm?.observeOnly;
  const isChanging = (removesAccounts && (await isTenant(db))) || (await leftover.execute(db)).rows.length > 0;
  const other = wanted === 'local' ? 'slurm' : 'local';
  return { name: isChanging ? other : wanted, isChanging };
}

async function start(context: Context, name: EngineName): Promise<Engine> {
  if (name === 'slurm') return (await import('./slurm/engine.ts')).startSlurmEngine(context);
  // Accounts that were left behind with `observeOnly` must not call the site back once that key is gone.
  await endTenancy(context.db);
  return startLocalEngine(context);
}

/** Runs one engine at a time, and stands for whichever that is. */
export async function startEngine(context: Context): Promise<Engine> {
  let { name } = await choose(context);
  let engine = await start(context, name);
  let isStopped = false;

  const loop = startLoop({ name: 'engine choice', everyMs: CHECK_MS, log: context.log }, async () => {
    const choice = await choose(context);
    if (choice.name === name && !isStopped) return choice.isChanging ? CHANGING_CHECK_MS : CHECK_MS;
    if (!isStopped) await engine.stop();
    isStopped = true;
    // Its last pass may have begun or found another run.
    ({ name } = await choose(context));
    engine = await start(context, name);
    isStopped = false;
    context.log.info({ engine: name }, 'changed engine');
    return CHANGING_CHECK_MS;
  });

  return {
    get switchesUser() {
      return engine.switchesUser;
    },
    findings: () => engine.findings(),
    wake() {
      engine.wake();
      loop.wake();
    },
    waitOf: (jobId) => engine.waitOf(jobId),
    readOutput: (job, part) => engine.readOutput(job, part),
    syncStatus: () => engine.syncStatus?.(),
    foreignAccounts: async () => (await engine.foreignAccounts?.()) ?? [],
    nodeStates: () => engine.nodeStates?.() ?? new Map(),
    nodesOf: (jobId) => engine.nodesOf?.(jobId),
    async stop() {
      await loop.stop();
      if (!isStopped) await engine.stop();
    },
  };
}
