import type { VNode } from 'preact';
import type { RequestView } from '#api/accounts/requests.ts';
import type { CourseDefinition } from '#policy/course.ts';
import { api } from '../api/client.ts';
import { SLOW_MS, useLoad } from '../api/use-load.ts';
import { count, percent } from '../format.ts';
import { hrefOf } from '../route.ts';
import { Card, Facts, Notice, PageHeading, Verbatim } from '../ui/basics.tsx';
import { type Closable, useDialog } from '../ui/dialog.tsx';
import { Field, FormDialog } from '../ui/form.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { useViewer, When } from '../viewer.tsx';
import { ForecastCard } from './forecast.tsx';
import { RequestState } from './list.tsx';

type Decision = { id: string } & Closable;

function ApproveDialog({ id, onClose }: Decision): VNode {
  const approve = (query: { dryRun?: true; reason?: string }): Promise<{ diff: string[] }> =>
    api('POST /v1/requests/{id}/approve', { params: { id }, query, body: {} });
  const preview = useLoad(() => approve({ dryRun: true }), [id]);
  return (
    <FormDialog
      title="Approve the request"
      action="Approve"
      onClose={onClose}
      onSubmit={(value) => approve({ reason: value('reason') })}
    >
      <Loaded from={preview}>{({ diff }) => <Verbatim label="What changes" text={diff.join('\n')} />}</Loaded>
      <Field name="reason" label="Note" hint="Optional" />
    </FormDialog>
  );
}

const DeclineDialog = ({ id, onClose }: Decision): VNode => (
  <FormDialog
    title="Decline the request"
    action="Decline"
    onClose={onClose}
    onSubmit={(value) => api('POST /v1/requests/{id}/decline', { params: { id }, query: { reason: value('reason') } })}
  >
    <Field name="reason" label="Reason" type="lines" hint="The requester sees it" required />
  </FormDialog>
);

const WithdrawDialog = ({ id, onClose }: Decision): VNode => (
  <FormDialog
    title="Withdraw the request"
    action="Withdraw"
    onClose={onClose}
    onSubmit={() => api('DELETE /v1/requests/{id}', { params: { id } })}
  >
    <p>You can send a new one at any time.</p>
  </FormDialog>
);

function factsOf(definition: CourseDefinition): Record<string, string | undefined> {
  const { expected, teams, workspace, jobTypes } = definition;
  const atOnce = expected?.concurrency === undefined ? '' : `, ${percent(expected.concurrency)} at once`;
  return {
    Tag: definition.tag,
    Ends: definition.term ? `With the term ${definition.term}` : definition.ends,
    Students: expected && `${count(expected.students)}${atOnce}`,
    Teams: teams?.size ? `Of ${teams.size}` : undefined,
    'Job types': Object.entries(jobTypes)
      .map(([name, { maxRuntime }]) => (maxRuntime ? `${name} (up to ${maxRuntime})` : name))
      .join(', '),
    Budget: `${definition.budget} for each ${teams ? 'team' : 'student'}`,
    Reserve: definition.reserve,
    'Course folder': definition.folder?.quota,
    Workspaces: workspace?.each && `${workspace.each} each`,
    TAs: definition.tas?.join(', '),
  };
}

function Request({ request }: { request: RequestView }): VNode {
  const { id, tag, state, definition, decidedBy, decisionReason } = request;
  const { isAdmin } = useViewer();
  const [dialog, open] = useDialog();
  const button = (label: string, Decide: (props: Decision) => VNode, style?: string): VNode => (
    <button type="button" class={style} onClick={() => open((close) => <Decide id={id} onClose={close} />)}>
      {label}
    </button>
  );
  const decisions = isAdmin ? (
    <>
      {button('Decline', DeclineDialog)}
      {button('Approve', ApproveDialog, 'primary')}
    </>
  ) : (
    button('Withdraw', WithdrawDialog)
  );
  return (
    <>
      <PageHeading
        title={request.name}
        note={
          <>
            {request.kind === 'change' ? 'A change requested' : 'Requested'} by {request.requester},{' '}
            <When at={request.createdAt} /> <RequestState state={state} />
          </>
        }
        actions={state === 'pending' && decisions}
      />
      {state === 'approved' && (
        <Notice tone="good">
          Approved by {decidedBy}. {decisionReason} <a href={hrefOf('courses', tag)}>Open the course</a>
        </Notice>
      )}
      {state === 'declined' && (
        <Notice tone="warn">
          Declined by {decidedBy}. {decisionReason}
        </Notice>
      )}
      <div class="columns">
        <Card title="What is asked">
          <Facts of={{ ...factsOf(definition), Note: request.reason }} />
          <details>
            <summary>The whole definition</summary>
            <Verbatim label="The whole definition" text={JSON.stringify(definition, null, 2)} />
          </details>
        </Card>
        {state === 'pending' && <ForecastCard definition={definition} />}
      </div>
      {dialog}
    </>
  );
}

export function RequestPage({ id }: { id: string }): VNode {
  const load = useLoad(() => api('GET /v1/requests/{id}', { params: { id } }), [id], SLOW_MS);
  return (
    <>
      {load.error && !load.value && <PageHeading title="Request" />}
      <Loaded from={load}>{(request) => <Request request={request} />}</Loaded>
    </>
  );
}
