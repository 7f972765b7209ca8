import type { VNode } from 'preact';
import type { SweepView } from '#api/storage/sweeps.ts';
import { api } from '../api/client.ts';
import { LIVE_MS, refresh } from '../api/use-load.ts';
import { count, plural, words } from '../format.ts';
import { amountLost, LostPaths } from '../student/storage.tsx';
import { Badge, Card } from '../ui/basics.tsx';
import { type Closable, Dialog, useDialog } from '../ui/dialog.tsx';
import { ActionButton, Field, FormDialog } from '../ui/form.tsx';
import { ListTable, RowAction, TwoLines } from '../ui/table.tsx';
import { When } from '../viewer.tsx';

function kindOf({ dryRun, nightly }: SweepView): string {
  if (dryRun) return 'Preview';
  return nightly ? 'Nightly' : 'On request';
}

function progressOf({ state, error, users, usersDone, usersWithProblems }: SweepView): string | null {
  if (state === 'running') return `${count(usersDone)} of ${plural(users, 'person', 'people')}`;
  return usersWithProblems > 0 ? `Problems with ${plural(usersWithProblems, 'person', 'people')}` : error;
}

const SweepDialog = ({ sweep, onClose }: { sweep: SweepView } & Closable): VNode => (
  <Dialog title={sweep.dryRun ? 'What a sweep would take' : 'What the sweep took'} onClose={onClose}>
    <ListTable
      list="GET /v1/storage/sweeps/{id}/users"
      input={{ params: { id: sweep.id } }}
      label="By person"
      empty="Nothing, from anyone."
      columns={[
        { title: 'Person', kind: 'name', cell: ({ user, problem }) => <TwoLines top={user} below={problem} /> },
        {
          title: 'Files',
          cell: (record) => (
            <details>
              <summary>{amountLost(record)}</summary>
              <LostPaths loss={record} label={`Files of ${record.user}`} />
            </details>
          ),
        },
      ]}
    />
  </Dialog>
);

const SweepNowDialog = ({ onClose }: Closable): VNode => (
  <FormDialog
    title="Sweep scratch now"
    action="Delete old files"
    onClose={onClose}
    onSubmit={(value) => api('POST /v1/storage/sweeps', { query: { reason: value('reason') } })}
  >
    <p>
      Files that are past their age are deleted now, before the hour that their owners expect. That cannot be undone.
    </p>
    <Field name="reason" label="Reason" required />
  </FormDialog>
);

export function SweepsCard(): VNode {
  const [dialog, open] = useDialog();
  const controls = (
    <>
      <ActionButton onClick={() => api('POST /v1/storage/sweeps', { query: { dryRun: true } }).then(refresh)}>
        Preview a sweep
      </ActionButton>
      <button type="button" onClick={() => open((close) => <SweepNowDialog onClose={close} />)}>
        Sweep now
      </button>
    </>
  );
  return (
    <Card title="Sweeps" actions={controls}>
      <ListTable
        list="GET /v1/storage/sweeps"
        everyMs={LIVE_MS}
        label="Sweeps"
        empty="Scratch has not been swept yet."
        keyOf={({ id }) => id}
        columns={[
          { title: 'Started', cell: (sweep) => <TwoLines top={<When at={sweep.startedAt} />} below={kindOf(sweep)} /> },
          {
            title: 'State',
            cell: (sweep) => (
              <TwoLines
                top={
                  <Badge tone={({ running: 'good', done: 'plain', failed: 'bad' } as const)[sweep.state]}>
                    {words(sweep.state)}
                  </Badge>
                }
                below={progressOf(sweep)}
              />
            ),
          },
          { title: 'Files', cell: amountLost },
          {
            title: 'Actions',
            kind: 'actions',
            cell: (sweep) => (
              <RowAction
                label="Details"
                about={`of sweep ${sweep.id}`}
                onClick={() => open((close) => <SweepDialog sweep={sweep} onClose={close} />)}
              />
            ),
          },
        ]}
      />
      {dialog}
    </Card>
  );
}
