import type { VNode } from 'preact';
import type { StorageStatus, VolumeView } from '#api/storage/directories.ts';
import { formatSize } from '#policy/quantities.ts';
import { api } from '../api/client.ts';
import { SLOW_MS, useLoad } from '../api/use-load.ts';
import { words } from '../format.ts';
import { Badge, Card, Notice, PageHeading } from '../ui/basics.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Meter } from '../ui/meter.tsx';
import { Table, TwoLines } from '../ui/table.tsx';
import { When } from '../viewer.tsx';
import { KeepAliveCard } from './keep-alive.tsx';
import { SweepsCard } from './sweeps.tsx';

function fill({ usedBytes, sizeBytes }: VolumeView): VNode {
  if (usedBytes === null || sizeBytes === null) return <Badge tone="bad">Unavailable</Badge>;
  return (
    <>
      {`${formatSize(usedBytes)} of ${formatSize(sizeBytes)}`}
      <Meter parts={[usedBytes]} total={sizeBytes} />
    </>
  );
}

const Volumes = ({ volumes, halts }: StorageStatus): VNode => (
  <>
    {halts.map(({ detail }) => (
      <Notice key={detail} tone="warn">
        <strong>Deletion is halted.</strong> {detail}
      </Notice>
    ))}
    <Table
      label="Volumes"
      rows={volumes}
      empty="No storage is set up."
      columns={[
        { title: 'Area', cell: ({ area, path }) => <TwoLines top={words(area)} below={path} /> },
        { title: 'Quotas', wideOnly: true, cell: ({ enforced }) => (enforced ? 'Hard limits' : 'Measured only') },
        { title: 'Filesystem', kind: 'number', cell: fill },
      ]}
    />
  </>
);

export function StoragePage(): VNode {
  const status = useLoad(() => api('GET /v1/storage'), [], SLOW_MS);
  const nextSweepAt = status.value?.nextSweepAt;
  return (
    <>
      <PageHeading
        title="Storage"
        note={
          nextSweepAt && (
            <>
              The next sweep is <When at={nextSweepAt} />.
            </>
          )
        }
      />
      <Card title="Volumes">
        <Loaded from={status}>{(value) => <Volumes {...value} />}</Loaded>
      </Card>
      <SweepsCard />
      <KeepAliveCard />
    </>
  );
}
