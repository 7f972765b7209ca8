import type { VNode } from 'preact';
import type { RequestSummary } from '#api/accounts/requests.ts';
import { SLOW_MS } from '../api/use-load.ts';
import { words } from '../format.ts';
import { hrefOf } from '../route.ts';
import { Badge, Card, PageHeading, type Tone } from '../ui/basics.tsx';
import { type Column, ListTable, TwoLines } from '../ui/table.tsx';
import { useViewer, When } from '../viewer.tsx';

const TONES: Record<RequestSummary['state'], Tone> = {
  pending: 'warn',
  approved: 'good',
  declined: 'bad',
  withdrawn: 'plain',
};

export const RequestState = ({ state }: Pick<RequestSummary, 'state'>): VNode => (
  <Badge tone={TONES[state]}>{words(state)}</Badge>
);

export const NewCourseLink = (): VNode => (
  <a class="button primary" href={hrefOf('new-course')}>
    {useViewer().isAdmin ? 'New course' : 'Request a course'}
  </a>
);

const COLUMNS: Column<RequestSummary>[] = [
  {
    title: 'Course',
    cell: ({ id, name, tag, kind, requester }) => (
      <TwoLines
        top={<a href={hrefOf('requests', id)}>{name}</a>}
        below={`${kind === 'change' ? 'A change to ' : ''}${tag}, from ${requester}`}
      />
    ),
  },
  {
    title: 'State',
    cell: ({ state, decisionReason }) => <TwoLines top={<RequestState state={state} />} below={decisionReason} />,
  },
  { title: 'Sent', kind: 'number', wideOnly: true, cell: ({ createdAt }) => <When at={createdAt} /> },
];

export function RequestListPage(): VNode {
  const { isAdmin } = useViewer();
  const list = { list: 'GET /v1/requests', columns: COLUMNS, everyMs: SLOW_MS } as const;
  return (
    <>
      <PageHeading
        title="Requests"
        note="A course or a project begins as a request, which an admin reviews."
        actions={!isAdmin && <NewCourseLink />}
      />
      {isAdmin && (
        <Card title="To review">
          <ListTable
            {...list}
            input={{ query: { state: 'pending' } }}
            label="To review"
            empty="Nothing waits for you."
          />
        </Card>
      )}
      <Card title={isAdmin ? 'All requests' : 'Your requests'}>
        <ListTable {...list} label="Requests" empty="There are no requests yet." />
      </Card>
    </>
  );
}
