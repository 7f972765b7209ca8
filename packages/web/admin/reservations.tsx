import type { VNode } from 'preact';
import type { MaintenanceView } from '#api/scheduler/reservations.ts';
import { api } from '../api/client.ts';
import { count, hours, plural } from '../format.ts';
import { Badge, Card, PageHeading } from '../ui/basics.tsx';
import { type Closable, useDialog } from '../ui/dialog.tsx';
import { Field, FormDialog, namesIn, type Values } from '../ui/form.tsx';
import { type Column, ListTable, RowAction, TwoLines } from '../ui/table.tsx';
import { useViewer, When } from '../viewer.tsx';

type Booking = MaintenanceView;
type Removal = 'DELETE /v1/reservations/{id}' | 'DELETE /v1/maintenance-windows/{id}';

function WhenFields(): VNode {
  const { site } = useViewer();
  return (
    <>
      <Field name="starts" label="Starts" type="datetime-local" hint={`In ${site.timezone} time`} required />
      <Field name="duration" label="Lasts" initial="2h" required />
      <Field name="weeklyUntil" label="Repeat weekly until" type="date" hint="Leave empty for once" />
    </>
  );
}

const whenOf = (value: Values): { name: string; starts: string; duration: string; weeklyUntil?: string } => ({
  name: value('name') ?? '',
  starts: value('starts') ?? '',
  duration: value('duration') ?? '',
  weeklyUntil: value('weeklyUntil'),
});

const ReserveDialog = ({ onClose }: Closable): VNode => (
  <FormDialog
    title="Reserve seats"
    action="Reserve"
    onClose={onClose}
    onSubmit={(value) =>
      api('POST /v1/reservations', {
        body: {
          ...whenOf(value),
          account: value('account') ?? '',
          seats: Number(value('seats')),
          maxRuntime: value('maxRuntime'),
        },
      })
    }
  >
    <Field name="name" label="Name" placeholder="Tuesday lab" required />
    <div class="fields">
      <Field name="account" label="Account" hint="Such as aml_jupyter" required />
      <Field name="seats" label="Seats" type="number" min={1} required />
      <WhenFields />
      <Field name="maxRuntime" label="Longest job meanwhile" hint="Leave empty for the course's usual limit" />
    </div>
  </FormDialog>
);

const MaintenanceDialog = ({ onClose }: Closable): VNode => (
  <FormDialog
    title="Plan maintenance"
    action="Announce"
    onClose={onClose}
    onSubmit={(value) =>
      api('POST /v1/maintenance-windows', { body: { ...whenOf(value), nodes: namesIn(value('nodes')) } })
    }
  >
    <Field name="name" label="Name" placeholder="Driver update" required />
    <div class="fields">
      <WhenFields />
      <Field name="nodes" label="Nodes" hint="Leave empty for all" />
    </div>
  </FormDialog>
);

const nextSession: Column<Booking> = {
  title: 'Next',
  cell({ sessions: [next, ...later] }) {
    if (!next) return 'Over';
    const length = hours((Date.parse(next.endsAt) - Date.parse(next.startsAt)) / 1000);
    const repeats = later.length > 0 ? `, and ${plural(later.length, 'more week')}` : '';
    return <TwoLines top={<When at={next.startsAt} />} below={`For ${length}${repeats}`} />;
  },
};

export function ReservationsPage(): VNode {
  const [dialog, open] = useDialog();

  const cancelDialog = (removal: Removal, { id, name }: Booking, close: () => void): VNode => (
    <FormDialog
      title={`Cancel ${name}`}
      action="Cancel all its sessions"
      onClose={close}
      onSubmit={(value) => api(removal, { params: { id }, query: { reason: value('reason') } })}
    >
      <Field name="reason" label="Reason" />
    </FormDialog>
  );
  const cancelling = (removal: Removal): Column<Booking> => ({
    title: 'Actions',
    kind: 'actions',
    cell: (row) => (
      <RowAction label="Cancel" about={row.name} onClick={() => open((close) => cancelDialog(removal, row, close))} />
    ),
  });

  return (
    <>
      <PageHeading title="Reservations" note="Capacity that is held for a course, or taken out of service." />
      <Card
        title="Labs and exams"
        actions={
          <button type="button" class="primary" onClick={() => open((close) => <ReserveDialog onClose={close} />)}>
            Reserve seats
          </button>
        }
      >
        <ListTable
          list="GET /v1/reservations"
          label="Labs and exams"
          empty="Nothing is reserved."
          columns={[
            { title: 'Name', cell: ({ name, account }) => <TwoLines top={name} below={account} /> },
            nextSession,
            {
              title: 'Seats',
              kind: 'number',
              cell: ({ seats, seatsHeld }) =>
                seatsHeld < seats ? <Badge tone="warn">{`${seatsHeld} of ${seats}`}</Badge> : count(seats),
            },
            cancelling('DELETE /v1/reservations/{id}'),
          ]}
        />
      </Card>
      <Card
        title="Maintenance"
        actions={
          <button type="button" onClick={() => open((close) => <MaintenanceDialog onClose={close} />)}>
            Plan maintenance
          </button>
        }
      >
        <ListTable
          list="GET /v1/maintenance-windows"
          label="Maintenance"
          empty="No maintenance is planned."
          columns={[
            { title: 'Name', cell: ({ name, nodes }) => <TwoLines top={name} below={plural(nodes.length, 'node')} /> },
            nextSession,
            cancelling('DELETE /v1/maintenance-windows/{id}'),
          ]}
        />
      </Card>
      {dialog}
    </>
  );
}
