import type { VNode } from 'preact';
import type { NodeView, PoolView } from '#api/scheduler/nodes.ts';
import { formatSize } from '#policy/quantities.ts';
import { api, listAll } from '../api/client.ts';
import { LIVE_MS, useLoad } from '../api/use-load.ts';
import { count, plural, words } from '../format.ts';
import { JobsCard } from '../jobs/jobs-card.tsx';
import { Badge, Card, Figure, Figures, PageHeading, type Tone } from '../ui/basics.tsx';
import { type Closable, useDialog } from '../ui/dialog.tsx';
import { Field, FormDialog } from '../ui/form.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Legend, Meter } from '../ui/meter.tsx';
import { ListTable, RowAction, TwoLines } from '../ui/table.tsx';

const NODE_TONES: Record<NodeView['state'], Tone> = {
  idle: 'plain',
  busy: 'good',
  draining: 'warn',
  drained: 'warn',
  maintenance: 'warn',
  failed: 'bad',
};

function PoolCard({ pool }: { pool: PoolView }): VNode {
  const unit = pool.total.gpus > 0 ? 'gpus' : 'cpus';
  const [total, used, batch, free] = [pool.total[unit], pool.used[unit], pool.preemptible[unit], pool.free[unit]];
  const parts = {
    'Not preemptible': used - batch,
    'Preemptible batch': batch,
    'Reserved or down': Math.max(0, total - used - free),
  };
  return (
    <Card
      title={`Pool ${pool.name}`}
      note={`${count(pool.nodesInService)} of ${plural(pool.nodes, 'node')} in service`}
    >
      <Figures>
        <Figure label={unit === 'gpus' ? 'GPUs free' : 'Cores free'} note={`of ${count(total)}`}>
          {count(free)}
        </Figure>
        <Figure label="Jobs waiting" note={`${count(pool.runningJobs)} running`}>
          {count(pool.waitingJobs)}
        </Figure>
      </Figures>
      <Meter parts={Object.values(parts)} total={total} />
      <Legend labels={Object.entries(parts).map(([label, amount]) => `${label} ${count(amount)}`)} />
    </Card>
  );
}

const isOut = ({ state }: NodeView): boolean => state === 'draining' || state === 'drained' || state === 'failed';
const changeOf = (node: NodeView): string => (isOut(node) ? 'Resume' : 'Drain');

const NodeDialog = ({ node, onClose }: { node: NodeView } & Closable): VNode => (
  <FormDialog
    title={`${changeOf(node)} ${node.name}`}
    action={changeOf(node)}
    onClose={onClose}
    onSubmit={(value) =>
      api(isOut(node) ? 'POST /v1/nodes/{name}/resume' : 'POST /v1/nodes/{name}/drain', {
        params: { name: node.name },
        query: { reason: value('reason') },
      })
    }
  >
    <p>{isOut(node) ? 'Jobs can start on it again.' : 'Nothing more starts on it. Its running jobs go on.'}</p>
    <Field name="reason" label="Reason" required />
  </FormDialog>
);

const usage = ({ used, total }: NodeView, unit: 'gpus' | 'cpus'): string =>
  total[unit] > 0 ? `${used[unit]} of ${total[unit]}` : '–';

function NodesCard(): VNode {
  const [dialog, open] = useDialog();
  return (
    <Card title="Nodes">
      <ListTable
        list="GET /v1/nodes"
        label="Nodes"
        everyMs={LIVE_MS}
        empty="The site has no nodes."
        keyOf={({ name }) => name}
        columns={[
          { title: 'Node', cell: (node) => <TwoLines top={node.name} below={node.gpuModel} /> },
          {
            title: 'State',
            cell: ({ state, reason }) => (
              <TwoLines top={<Badge tone={NODE_TONES[state]}>{words(state)}</Badge>} below={reason} />
            ),
          },
          { title: 'GPUs', kind: 'number', cell: (node) => usage(node, 'gpus') },
          { title: 'Cores', kind: 'number', wideOnly: true, cell: (node) => usage(node, 'cpus') },
          {
            title: 'Memory',
            kind: 'number',
            wideOnly: true,
            cell: ({ used, total }) => `${formatSize(used.memoryBytes)} of ${formatSize(total.memoryBytes)}`,
          },
          {
            title: 'Actions',
            kind: 'actions',
            cell: (node) => (
              <RowAction
                label={changeOf(node)}
                about={node.name}
                onClick={() => open((close) => <NodeDialog node={node} onClose={close} />)}
              />
            ),
          },
        ]}
      />
      {dialog}
    </Card>
  );
}

export function ClusterPage(): VNode {
  const pools = useLoad(() => listAll('GET /v1/pools'), [], LIVE_MS);
  return (
    <>
      <PageHeading title="Cluster" note="What runs and what waits. This page keeps itself up to date." />
      <div class="columns">
        <Loaded from={pools}>{(all) => all.map((pool) => <PoolCard key={pool.name} pool={pool} />)}</Loaded>
      </div>
      <JobsCard title="Queue" filter={{}} queueOnly />
      <NodesCard />
    </>
  );
}
