import type { VNode } from 'preact';
import { apiResponse } from '../api/client.ts';
import { statementColumns } from '../balance.tsx';
import { Card } from '../ui/basics.tsx';
import { ActionButton } from '../ui/form.tsx';
import { ListTable } from '../ui/table.tsx';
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
