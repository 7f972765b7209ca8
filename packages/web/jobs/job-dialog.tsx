import type { VNode } from 'preact';
import type { JobView } from '#api/scheduler/jobs.ts';
import { formatSize } from '#policy/quantities.ts';
import { api } from '../api/client.ts';
import { LIVE_MS, useLoad } from '../api/use-load.ts';
import { hours, plural, words } from '../format.ts';
import { Empty, Facts, Notice, Verbatim } from '../ui/basics.tsx';
import { type Closable, Dialog } from '../ui/dialog.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Table } from '../ui/table.tsx';
import { useViewer, When } from '../viewer.tsx';
import { loadOutputTail } from './output.ts';
import { isUnfinished, JobStatus, jobTitle } from './state.tsx';

function reserved({ resources: { gpus, gpuModel, cpus, memoryBytes, nodes } }: JobView): string {
  const cards = gpus > 0 ? [plural(gpus, gpuModel ? `${gpuModel} GPU` : 'GPU')] : [];
  const each = [...cards, plural(cpus, 'core'), formatSize(memoryBytes)].join(', ');
  return nodes > 1 ? `${each} on each of ${nodes} nodes` : each;
}

function Output({ job }: { job: JobView }): VNode {
  const output = useLoad(() => loadOutputTail(job.id), [job.id], isUnfinished(job) ? LIVE_MS : undefined);
  return (
    <div class="stack tight">
      <h3>Output</h3>
      <Loaded from={output}>
        {({ text, isCut }) => (
          <>
            {isCut && <small>This is the end of a long output.</small>}
            {text ? <Verbatim label="Output" text={text} startsAtEnd /> : <Empty>It has written nothing.</Empty>}
          </>
        )}
      </Loaded>
    </div>
  );
}

export function JobDialog({ listed, onClose }: { listed: JobView } & Closable): VNode {
  const { me, isAdmin } = useViewer();
  const { value: job = listed } = useLoad(
    () => api('GET /v1/jobs/{id}', { params: { id: listed.id } }),
    [listed.id],
    isUnfinished(listed) ? LIVE_MS : undefined,
  );
  return (
    <Dialog title={jobTitle(job)} onClose={onClose}>
      <Facts
        of={{
          State: <JobStatus job={job} />,
          Job: `${job.id}, by ${job.user} in ${job.account}`,
          Submitted: <When at={job.submittedAt} />,
          Reserved: `${reserved(job)}, for up to ${hours(job.timeLimitSeconds)}`,
          'Exit code': job.exitCode,
        }}
      />
      {job.usage?.advice && <Notice tone="warn">{job.usage.advice}</Notice>}
      <Table
        label="Runs"
        rows={job.runs}
        empty="It has not run, and has cost nothing."
        columns={[
          { title: 'Started', cell: ({ startedAt }) => <When at={startedAt} /> },
          { title: 'Node', wideOnly: true, cell: ({ node }) => node },
          { title: 'Outcome', cell: ({ outcome }) => words(outcome ?? 'running') },
          { title: 'Cost', kind: 'number', cell: ({ chargedSeconds: cost }) => (cost === null ? '–' : hours(cost)) },
        ]}
      />
      {job.runs.length > 0 && (isAdmin || job.user === me.login) && <Output job={job} />}
    </Dialog>
  );
}
