import type { VNode } from 'preact';
import { apiResponse } from '../api/client.ts';
import { statementColumns } from '../balance.tsx';
import { usedOfQuota } from '../student/storage.tsx';
import { Card } from '../ui/basics.tsx';
import { ActionButton } from '../ui/form.tsx';
import { ListTable, TwoLines } from '../ui/table.tsx';
import type { PartProps } from './part.ts';

/** A plain link would lack the session's key, so the page fetches the file and hands it over. */
async function downloadStatement(tag: string): Promise<void> {
  const response = await apiResponse('GET /v1/courses/{tag}/statement.csv', { params: { tag } });
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement('a'), { href, download: `${tag}-statement.csv` }).click();
  URL.revokeObjectURL(href);
}

export const Statement = ({ course: { tag } }: PartProps): VNode => (
  <Card
    title="Statement"
    note="Every charge, top-up and refund"
    actions={<ActionButton onClick={() => downloadStatement(tag)}>Download CSV</ActionButton>}
  >
    <ListTable
      list="GET /v1/courses/{tag}/statement"
      input={{ params: { tag } }}
      pageSize={25}
      label="Statement"
      empty="Nothing has been charged yet."
      columns={statementColumns({ title: 'Budget', cell: ({ holder }) => holder })}
    />
  </Card>
);

export const CourseStorage = ({ course: { tag } }: PartProps): VNode => (
  <Card title="Folder and workspaces" note="TAs write to the course folder, and students read it">
    <ListTable
      list="GET /v1/courses/{tag}/storage"
      input={{ params: { tag } }}
      pageSize={25}
      label="Folder and workspaces"
      empty="The course has no directories."
      columns={[
        {
          title: 'Directory',
          cell: ({ area, team, user, path }) => (
            <TwoLines top={area === 'course' ? 'Course folder' : `Workspace of ${team ?? user}`} below={path} />
          ),
        },
        { title: 'Used', kind: 'number', cell: usedOfQuota },
      ]}
    />
  </Card>
);
