import type { NodeView, nodeOperations } from '#api/scheduler/nodes.ts';
import type { Pool } from '#policy/site/pools.ts';
import { upsertRows } from '#shared/db/rows.ts';
import { audit } from '#shared/events/outbox.ts';
import type { Origin } from '#shared/http/caller.ts';
import type { Handlers } from '#shared/http/implement.ts';
import { notFound } from '#shared/problem.ts';
import type { Context } from '../context.ts';
import type { Engine } from '../engines/engine.ts';
import type { Db } from '../tables.ts';
import { type NodeReport, reportNodes, reportPool } from './node-views.ts';
import { pageByName } from './pages.ts';
import { currentSite } from './site.ts';
import { loadCapacity, loseRunsOnFailedNodes } from './store.ts';
import type { Outage } from './tables.ts';

const OUTAGE_AFTER = { drain: 'drained', fail: 'failed', resume: null } satisfies Record<string, Outage['kind'] | null>;

async function nodeReporter(db: Db, engine: Engine): Promise<(pool: Pool) => NodeReport[]> {
  const now = new Date();
  const [capacity, running] = await Promise.all([
    loadCapacity(db, now),
    db
      .selectFrom('job')
      .select(['id', 'resources', 'priority', 'courseId', 'run'])
      .where('endedAt', 'is', null)
      .where('state', '=', 'running')
      .execute(),
  ]);
  for (const [node, { state, reason }] of engine.nodeStates?.() ?? []) {
    if (!capacity.outages.has(node))
      capacity.outages.set(node, { node, kind: state === 'down' ? 'failed' : state, reason });
  }
  const occupants = running.flatMap(({ id, run, ...job }) =>
    (engine.nodesOf?.(id) ?? [run?.node]).map((node) => ({ ...job, id, node })),
  );
  return (pool) => reportNodes(pool, capacity, occupants, now.getTime());
}

export function nodeHandlers({ db, serially, policies }: Context, engine: Engine): Handlers<typeof nodeOperations> {
  async function change(node: string, verb: keyof typeof OUTAGE_AFTER, origin: Origin): Promise<NodeView> {
    const { pools } = await currentSite(db, policies);
    const pool = pools.values().find(({ nodes }) => nodes.some(({ name }) => name === node));
    if (!pool) throw notFound(`There is no node ${node}.`);
    const kind = OUTAGE_AFTER[verb];
    await serially(async (trx) => {
      if (kind) await upsertRows(trx, 'outage', [{ node, kind, reason: origin.reason }], { key: ['node'] });
      else await trx.deleteFrom('outage').where('node', '=', node).execute();
      if (kind === 'failed') await loseRunsOnFailedNodes(trx);
      await audit(trx, origin, { action: `node.${verb}`, subject: node });
    });
    return (await nodeReporter(db, engine))(pool).find(({ name }) => name === node) as NodeView;
  }

  return {
    async 'GET /v1/pools'({ query }) {
      const [{ pools }, nodesOf, queues] = await Promise.all([
        currentSite(db, policies),
        nodeReporter(db, engine),
        db
          .selectFrom('job')
          .select(({ fn }) => ['pool', fn.countAll<number>().as('length')])
          .where('endedAt', 'is', null)
          .where('state', '=', 'waiting')
          .groupBy('pool')
          .execute(),
      ]);
      const waitingIn = ({ name }: Pool): number => queues.find(({ pool }) => pool === name)?.length ?? 0;
      return pageByName(
        query,
        [...pools.values()].map((pool) => reportPool(pool, nodesOf(pool), waitingIn(pool))),
      );
    },

    async 'GET /v1/nodes'({ query }) {
      const [{ pools }, nodesOf] = await Promise.all([currentSite(db, policies), nodeReporter(db, engine)]);
      if (query.pool && !pools.has(query.pool)) throw notFound(`There is no pool ${query.pool}.`);
      const asked = [...pools.values()].filter(({ name }) => name === (query.pool ?? name));
      return pageByName(query, asked.flatMap(nodesOf));
    },

    'POST /v1/nodes/{name}/drain': ({ params, origin }) => change(params.name, 'drain', origin),
    'POST /v1/nodes/{name}/fail': ({ params, origin }) => change(params.name, 'fail', origin),
    'POST /v1/nodes/{name}/resume': ({ params, origin }) => change(params.name, 'resume', origin),
  };
}
