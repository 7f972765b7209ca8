import type { VNode } from 'preact';
import type { JobState, JobView } from '#api/scheduler/jobs.ts';
import { words } from '../format.ts';
import { Badge, type Tone } from '../ui/basics.tsx';
import { When } from '../viewer.tsx';

const TONES: Record<JobState, Tone> = {
  waiting: 'warn',
  running: 'good',
  completed: 'plain',
  cancelled: 'plain',
  failed: 'bad',
  timeout: 'bad',
  out_of_memory: 'bad',
};

export const isUnfinished = ({ state }: JobView): boolean => state === 'waiting' || state === 'running';

export const jobTitle = ({ name, id }: JobView): string => name ?? `Job ${id}`;

/** A job's state, with why it waits or why it ended. */
export const JobStatus = ({ job: { state, reason, queuePosition, expectedStartAt } }: { job: JobView }): VNode => (
  <>
    <Badge tone={TONES[state]}>{words(state)}</Badge>
    {reason && <small>{reason}</small>}
    {state === 'waiting' && (
      <small>
        {queuePosition !== null && `Place ${queuePosition} in the queue. `}
        {expectedStartAt && (
          <>
            Expected to start by <When at={expectedStartAt} />.
          </>
        )}
      </small>
    )}
  </>
);
