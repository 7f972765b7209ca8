import { isDeepStrictEqual } from 'node:util';
import type { Finding } from '#api/finding.ts';
import { toSeconds } from '#policy/quantities.ts';
import type { Node } from '#policy/site/pools.ts';
import type { Site } from '#policy/site.ts';
import { distinct } from '#shared/collections.ts';
import { errorMessage } from '#shared/problem.ts';
import type { Context } from '../../context.ts';
import type { NodeState, SyncStatus } from '../engine.ts';
import { type Cluster, readCluster } from './cluster.ts';
import { controllerFindings } from './doctor.ts';
import { isBursars } from './sync/calendar.ts';
import { type Change, describe, isAboutHours, type Use } from './sync/diff.ts';
import { budgetsChangedSince, loadMarks, type Marks } from './sync/load.ts';
import { type SyncResult, syncAll, syncHours } from './sync/sync.ts';

const DEFAULT_SYNC_EVERY = '1m';
const RETRY_MS = 5000;

/** Each pool's nodes as Slurm has them. Slurm knows nothing of a shared GPU, so that comes from the site file. */
function nodesByPool({ document }: Site, cluster: Cluster): Map<string, Node[]> {
  return new Map(
    Object.entries(document.pools).map(([pool, { nodes: groups = [] }]) => {
      const nodes = cluster.nodes.filter(({ partition }) => partition === pool);
      const pooled = nodes.map(({ partition: _, outage: __, ...node }) => {
        const shared = groups.find(({ name, sharedGpu }) => sharedGpu && node.gpus === 0 && node.name.startsWith(name));
        return shared ? { ...node, sharedGpu: true, gpus: shared.gpus ?? 1, gpuModel: shared.gpuModel ?? null } : node;
      });
      return [pool, pooled];
    }),
  );
}

/** Decides when to sync how much, and keeps what the last sync found. */
export class Syncer {
  findings: Finding[] = [];
  foreignAccounts: string[] = [];
  nodeStates = new Map<string, NodeState>();

  readonly #context: Context;
  readonly #catchUp: () => Promise<Use[]>;
  #known: { cluster: Cluster; marks: Marks } | undefined;
  #nodes: Map<string, Node[]> | undefined;
  #result: SyncResult = { changes: [], complaints: [], deferred: [] };
  #lastSyncAt: Date | null = null;
  #failure: string | null = null;
  #wholeDueMs = 0;
  #changedAtMs = 0;

  constructor(context: Context, catchUp: () => Promise<Use[]>) {
    this.#context = context;
    this.#catchUp = catchUp;
  }

  get status(): SyncStatus {
    const error = this.#failure ?? this.#result.complaints[0] ?? null;
    const isBehind = (this.#lastSyncAt?.getTime() ?? -1) < this.#changedAtMs;
    return { lastSyncAt: this.#lastSyncAt, isBehind, differences: this.#result.changes.map(describe), error };
  }

  /** The policy has changed. */
  invalidate(): void {
    this.#wholeDueMs = 0;
    this.#changedAtMs = Date.now();
  }

  async isDue(): Promise<boolean> {
    if (Date.now() >= this.#wholeDueMs) return true;
    if (!this.#known || this.#failure) return false;
    return this.#result.deferred.length > 0 || !isDeepStrictEqual(this.#known.marks, await loadMarks(this.#context.db));
  }

  async sync(): Promise<void> {
    const { db, policies, log } = this.#context;
    try {
      const startedAt = new Date();
      const isWhole = startedAt.getTime() >= this.#wholeDueMs || !this.#known;
      if (isWhole) this.#wholeDueMs = Infinity;
      const marks = await loadMarks(db);
      const cluster = isWhole || !this.#known ? await this.#readCluster() : this.#known.cluster;
      const site = (await policies.latest(db))?.site;
      if (!site) return;
      await (isWhole ? this.#syncAll(site, cluster) : this.#syncHours(site, cluster));
      if (isWhole) this.#lastSyncAt = startedAt;
      this.#known = { cluster, marks };
      this.#failure = null;
    } catch (error) {
      const message = errorMessage(error);
      if (message !== this.#failure) log.error({ err: error }, 'could not sync with Slurm');
      this.#failure = message;
      this.#dueIn(RETRY_MS);
    }
  }

  /** Never later than asked for meanwhile. */
  #dueIn(ms: number): void {
    this.#wholeDueMs = Math.min(this.#wholeDueMs, Date.now() + ms);
  }

  async #readCluster(): Promise<Cluster> {
    const { db, policies, stateDir } = this.#context;
    const [cluster, policy] = await Promise.all([readCluster(), policies.latest(db)]);
    if (!policy) return cluster;
    const nodes = nodesByPool(policy.site, cluster);
    if (!isDeepStrictEqual(nodes, this.#nodes)) policies.useNodes(nodes);
    this.#nodes = nodes;
    this.nodeStates = new Map(
      cluster.nodes
        .filter((node) => !isBursars(node))
        .flatMap(({ name, outage }) => (outage ? [[name, outage] as const] : [])),
    );
    this.findings = await controllerFindings(policy.site, stateDir, cluster);
    return cluster;
  }

  async #syncAll(site: Site, cluster: Cluster): Promise<void> {
    const result = await syncAll({ context: this.#context, site, cluster, catchUp: this.#catchUp });
    this.#result = result;
    this.foreignAccounts = result.foreignAccounts;
    this.#dueIn(toSeconds(site.document.slurm?.syncEvery ?? DEFAULT_SYNC_EVERY) * 1000);
    this.#dueIn(result.dueAgainMs - Date.now());
    if (result.complaints.length > 0 || site.engine !== 'slurm') this.#dueIn(RETRY_MS);
  }

  async #syncHours(site: Site, cluster: Cluster): Promise<void> {
    if (!this.#known || site.document.slurm?.observeOnly) return;
    const changed = await budgetsChangedSince(this.#context.db, this.#known.marks);
    const budgetIds = distinct([...changed, ...this.#result.deferred]);
    const hours = await syncHours({ context: this.#context, site, cluster, catchUp: this.#catchUp }, budgetIds);
    const others: Change[] = this.#result.changes.filter((change) => !isAboutHours(change));
    this.#result = { ...this.#result, changes: [...others, ...hours.changes], deferred: hours.deferred };
    // Only a whole sync reads back, and can tell a failure from a call that had nothing to do.
    if (hours.complaints.length > 0) this.#dueIn(RETRY_MS);
  }
}
