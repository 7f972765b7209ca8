import type { VNode } from 'preact';
import type { StorageStatus, VolumeView } from '#api/storage/directories.ts';
import { formatSize } from '#policy/quantities.ts';
import { api, type Item } from '../api/client.ts';
import { SLOW_MS, useLoad } from '../api/use-load.ts';
import { plural, words } from '../format.ts';
import { hrefOf } from '../route.ts';
import { Badge, Card, Notice, PageHeading } from '../ui/basics.tsx';
import { type Closable, Dialog, useDialog } from '../ui/dialog.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Meter } from '../ui/meter.tsx';
import { ListTable, RowAction, Table, TwoLines } from '../ui/table.tsx';
import { When } from '../viewer.tsx';
import { SweepsCard } from './sweeps.tsx';

type Report = Item<'GET /v1/storage/keep-alive'>;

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

function contentOf(isUnchanged: boolean | null): string {
  if (isUnchanged === null) return 'Too large to compare';
  return isUnchanged ? 'Same content' : 'Content changed';
}

const EvidenceDialog = ({ report, onClose }: { report: Report } & Closable): VNode => (
  <Dialog title={`Evidence on ${report.user}`} onClose={onClose}>
    <Table
      label="Files"
      rows={report.evidence}
      empty="No file was kept as evidence."
      columns={[
        {
          title: 'File',
          cell: ({ path, sizeBytes, contentUnchanged }) => (
            <TwoLines top={<code>{path}</code>} below={`${formatSize(sizeBytes)} · ${contentOf(contentUnchanged)}`} />
          ),
        },
        { title: 'Created', wideOnly: true, kind: 'brief', cell: ({ createdAt }) => <When at={createdAt} /> },
        {
          title: 'Refreshed',
          kind: 'brief',
          cell: ({ refreshedAt }) =>
            refreshedAt.map((at) => (
              <div key={at}>
                <When at={at} />
              </div>
            )),
        },
      ]}
    />
  </Dialog>
);

function KeepAliveCard(): VNode {
  const [dialog, open] = useDialog();
  return (
    <Card
      title="Keep-alive reports"
      note="People who seem to refresh timestamps to dodge retention. Suspicion deletes nothing."
    >
      <ListTable
        list="GET /v1/storage/keep-alive"
        label="Keep-alive reports"
        empty="Nobody seems to."
        columns={[
          { title: 'Person', cell: ({ user }) => <a href={hrefOf('people', user)}>{user}</a> },
          { title: 'Seen', wideOnly: true, cell: ({ seenAt }) => <When at={seenAt} /> },
          { title: 'In the sample', cell: ({ files, bytes }) => `${plural(files, 'file')} (${formatSize(bytes)})` },
          {
            title: 'Actions',
            kind: 'actions',
            cell: (report) => (
              <RowAction
                label="Evidence"
                about={`on ${report.user}`}
                onClick={() => open((close) => <EvidenceDialog report={report} onClose={close} />)}
              />
            ),
          },
        ]}
      />
      {dialog}
    </Card>
  );
}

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
