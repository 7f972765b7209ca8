import type { Site } from '#policy/site.ts';
import { accessEnd } from '#policy/state.ts';
import { distinct, indexBy } from '#shared/collections.ts';
import { loadCapacity } from '../../../capacity/store.ts';
import type { Context } from '../../../context.ts';
import { billsAsLedger, type Cluster, hasDecay, readCluster } from '../cluster.ts';
import { budgetOfAccount, hookTableDir } from '../names.ts';
import { beginTenancy, endTenancy } from '../tenancy.ts';
import { type Access, isAdmitted, slurmAccountOf, wantedAccounts } from './accounts.ts';
import { readActual, readCounters } from './actual.ts';
import { applyChanges, resetUsage } from './apply.ts';
import { wantedOutages, wantedReservations } from './calendar.ts';
import { type Change, changeTo, diff, isAboutHours, type Use } from './diff.ts';
import type { Entry } from './entries.ts';
import { hookFiles, removeHookFilesBut, writeHookFiles } from './hook-table.ts';
import { accountsToForget, type Counter, type Hours, limitFor, lowerOf } from './hours.ts';
import { loadAccesses, loadLiveCourseIds } from './load.ts';
import { wantedQos } from './qos.ts';
import { ration } from './ration.ts';

export interface Syncing {
  context: Context;
  site: Site;
  cluster: Cluster;
  /** Brings the ledger up to date with Slurm, and tells what the jobs in its queue use. */
  catchUp(): Promise<Use[]>;
}

export interface SyncResult {
  /** What is still to be done. */
  changes: Change[];
  complaints: string[];
  /** Budgets left for the next pass. */
  deferred: number[];
}

export interface WholeResult extends SyncResult {
  foreignAccounts: string[];
  /** When the next sync is called for: at once if removals remain, or else when somebody's access ends. */
  dueAgainMs: number;
}

interface Books {
  accesses: Access[];
  uses: Use[];
  counters: Map<string, Counter>;
  limitOf(account: string, hours: Hours): string;
}

/** Reads the ledger between two readings of Slurm's counters. */
async function readBooks({ context, site, cluster, catchUp }: Syncing, budgetIds: number[] | 'all'): Promise<Books> {
  const before = await readCounters();
  const uses = await catchUp();
  const accesses = await loadAccesses(context.db, context.policies, budgetIds, new Date());
  const counters = new Map(
    [...(await readCounters())].map(([name, after]) => [name, lowerOf(before.get(name), after)]),
  );
  const isBilled = site.pools.keys().every((pool) => billsAsLedger(cluster, pool));
  const countsGpus = cluster.config.get('accountingstoragetres')?.split(',').includes('gres/gpu');
  const tres = isBilled ? ['billing'] : ['node', ...(countsGpus ? ['gres/gpu'] : [])];
  return { accesses, uses, counters, limitOf: (account, hours) => limitFor(hours, counters.get(account), tres) };
}

async function writeHookTable(
  { context, site, cluster }: Syncing,
  accesses: Access[],
  isWhole: boolean,
): Promise<void> {
  const dir = hookTableDir(site.document, context.stateDir);
  const files = hookFiles(site, accesses);
  await writeHookFiles(dir, files, Number(/\((\d+)\)/.exec(cluster.config.get('slurmuser') ?? '')?.[1] ?? 0));
  if (isWhole) await removeHookFilesBut(dir, files);
}

async function forgetOldUsage({ cluster }: Syncing, { accesses, counters }: Books): Promise<void> {
  if (hasDecay(cluster)) return;
  const unlimited = distinct(accesses.filter(({ hours }) => hours.freeMinutes === Infinity).map(slurmAccountOf));
  await resetUsage(accountsToForget(unlimited, counters), cluster.name);
}

const budgetsOf = (changes: Change[]): number[] =>
  changes.filter(isAboutHours).flatMap(({ name }) => budgetOfAccount(name)?.budgetId ?? []);

async function loadWanted({ context, cluster }: Syncing, { accesses, limitOf }: Books, now: Date): Promise<Entry[]> {
  const { db, policies } = context;
  const attended = accesses.filter(isAdmitted).map(({ seat }) => seat.course.id);
  const ids = distinct([...(await loadLiveCourseIds(db, now)), ...attended]).sort((a, b) => a - b);
  const policy = await policies.latest(db, ids);
  if (!policy) return [];
  const { site } = policy;
  const courses = ids.map((id) => policy.course(id));
  const capacity = await loadCapacity(db, now);
  return [
    ...wantedQos(site, courses),
    ...wantedAccounts(site, courses, accesses, limitOf),
    ...wantedReservations([...site.pools.values()], capacity, new Map(courses.map(({ id, tag }) => [id, tag]))),
    ...wantedOutages(capacity, cluster.nodes),
  ];
}

/**
 * Compares all of Slurm with the policy, changes what differs, and reads it back. A site that leaves Slurm wants
 * nothing there once its last job has gone.
 */
export async function syncAll(syncing: Syncing): Promise<WholeResult> {
  const { context, site, cluster } = syncing;
  const now = new Date();
  const [actual, books] = await Promise.all([readActual(cluster), readBooks(syncing, 'all')]);
  const ownNames = new Set(actual.entries.filter(({ kind }) => kind === 'account').map(({ name }) => name));
  const hasLeft = site.engine !== 'slurm' && !books.uses.some(({ account }) => ownNames.has(account));
  const wanted = hasLeft ? [] : await loadWanted(syncing, books, now);
  const changes = diff(wanted, actual, books.uses, now.getTime());
  const dueAgainMs = books.accesses
    .map(({ seat }) => accessEnd(seat.course, seat.member)?.getTime() ?? Infinity)
    .reduce((soonest, endMs) => (endMs > now.getTime() ? Math.min(soonest, endMs) : soonest), Infinity);
  const seen = { foreignAccounts: [...actual.foreignAccounts], dueAgainMs };
  if (site.document.slurm?.observeOnly) return { ...seen, changes, complaints: [], deferred: [] };

  if (!hasLeft) await beginTenancy(context.db);
  const conflicts = new Set(changes.filter(({ action }) => action === 'conflict').map(({ name }) => name));
  const served = hasLeft ? [] : books.accesses.filter(({ seat }) => !conflicts.has(seat.course.tag));
  const possible = changes.filter(({ action }) => action !== 'conflict');
  const { now: due, later } = hasLeft ? { now: possible, later: [] } : ration(possible);
  const writing = writeHookTable(syncing, served, true).then(
    () => [],
    (error: Error) => [`The submit hook's table could not be written: ${error.message}`],
  );
  const complaints = await applyChanges(due, cluster.name);
  const left = due.length > 0 ? diff(wanted, await readActual(await readCluster()), books.uses, Date.now()) : changes;
  if (hasLeft && !left.some(({ kind }) => kind === 'account')) await endTenancy(context.db);
  // sacctmgr also fails where there was nothing to do.
  const unmet = left.length > later.length + conflicts.size ? complaints : [];
  await forgetOldUsage(syncing, books);
  const goesOn = unmet.length === 0 && left.length < changes.length && !later.every(isAboutHours);
  return {
    ...seen,
    changes: left,
    complaints: [...(await writing), ...unmet],
    deferred: budgetsOf(later),
    ...(goesOn && { dueAgainMs: 0 }),
  };
}

/** The quick path, after a job or a top-up: only these budgets' limits and their people's lines in the hook's table. */
export async function syncHours(syncing: Syncing, budgetIds: number[]): Promise<SyncResult> {
  const { accesses, counters, limitOf } = await readBooks(syncing, budgetIds);
  const served = accesses.filter((access) => !isAdmitted(access) || counters.has(slurmAccountOf(access)));
  await writeHookTable(syncing, served, false);
  const changes = [...indexBy(served.filter(isAdmitted), slurmAccountOf)].flatMap(([name, { hours }]) =>
    changeTo(
      { kind: 'account', name, settings: { GrpTRESMins: limitOf(name, hours) } },
      { GrpTRESMins: counters.get(name)?.limit ?? '' },
    ),
  );
  const { now, later } = ration(changes);
  const complaints = await applyChanges(now, syncing.cluster.name);
  return { changes: later, complaints, deferred: budgetsOf(later) };
}
