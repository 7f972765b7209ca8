import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { JobFilters, JobState, JobView } from '#api/scheduler/jobs.ts';
import { api } from '../api/client.ts';
import { LIVE_MS } from '../api/use-load.ts';
import { hours } from '../format.ts';
import { Card } from '../ui/basics.tsx';
import { type Closable, useDialog } from '../ui/dialog.tsx';
import { Choice, Field, FormDialog } from '../ui/form.tsx';
import { ListTable, RowAction, TwoLines } from '../ui/table.tsx';
import { useViewer, When } from '../viewer.tsx';
import { JobDialog } from './job-dialog.tsx';
import { isUnfinished, JobStatus, jobTitle } from './state.tsx';

function CancelDialog({ job, onClose }: { job: JobView } & Closable): VNode {
  const isOwn = useViewer().me.login === job.user;
  return (
    <FormDialog
      title={`Cancel ${jobTitle(job)}`}
      action="Cancel the job"
      onClose={onClose}
      onSubmit={(value) => api('DELETE /v1/jobs/{id}', { params: { id: job.id }, query: { reason: value('reason') } })}
    >
      <p>The time that it has run is charged. The rest of what it holds goes back to the budget.</p>
      {!isOwn && <Field name="reason" label="Reason" required />}
    </FormDialog>
  );
}

interface JobsCardProps {
  title: string;
  filter: JobFilters;
  /** Whether finished jobs are hidden at first. */
  queueOnly?: boolean;
}

export function JobsCard({ title, filter, queueOnly = false }: JobsCardProps): VNode {
  const [dialog, open] = useDialog();
  const [showsFinished, setShowsFinished] = useState(!queueOnly);
  const state: JobState[] | undefined = showsFinished ? undefined : ['running', 'waiting'];
  const origin = ({ id, user, account }: JobView): string => [id, ...(filter.user ? [] : [user]), account].join(' · ');
  const actions = (job: JobView): VNode => (
    <>
      {isUnfinished(job) && (
        <RowAction
          label="Cancel"
          about={`job ${job.id}`}
          onClick={() => open((close) => <CancelDialog job={job} onClose={close} />)}
        />
      )}
      <RowAction
        label="Details"
        about={`of job ${job.id}`}
        onClick={() => open((close) => <JobDialog listed={job} onClose={close} />)}
      />
    </>
  );
  return (
    <Card
      title={title}
      actions={
        <Choice checked={showsFinished} onChange={setShowsFinished}>
          Show finished
        </Choice>
      }
    >
      <ListTable
        list="GET /v1/jobs"
        input={{ query: { ...filter, state } }}
        everyMs={LIVE_MS}
        label={title}
        empty={showsFinished ? 'No jobs yet. Notebooks and batch jobs will appear here.' : 'Nothing runs or waits.'}
        keyOf={({ id }) => id}
        columns={[
          { title: 'Job', kind: 'name', cell: (job) => <TwoLines top={jobTitle(job)} below={origin(job)} /> },
          { title: 'State', cell: (job) => <JobStatus job={job} /> },
          { title: 'Submitted', kind: 'brief', wideOnly: true, cell: ({ submittedAt }) => <When at={submittedAt} /> },
          { title: 'Limit', kind: 'number', wideOnly: true, cell: (job) => hours(job.timeLimitSeconds) },
          { title: 'Actions', kind: 'actions', cell: actions },
        ]}
      />
      {dialog}
    </Card>
  );
}
