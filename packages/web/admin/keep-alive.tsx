import type { VNode } from 'preact';
import { formatSize } from '#policy/quantities.ts';
import type { Item } from '../api/client.ts';
import { plural } from '../format.ts';
import { hrefOf } from '../route.ts';
import { Card } from '../ui/basics.tsx';
import { type Closable, Dialog, useDialog } from '../ui/dialog.tsx';
import { ListTable, RowAction, Table, TwoLines } from '../ui/table.tsx';
import { When } from '../viewer.tsx';

type Report = Item<'GET /v1/storage/keep-alive'>;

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

export function KeepAliveCard(): VNode {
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
