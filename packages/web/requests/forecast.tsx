import type { VNode } from 'preact';
import type { ForecastView, ScenarioView } from '#api/scheduler/forecasts.ts';
import type { CourseDefinition } from '#policy/course.ts';
import { formatSize } from '#policy/quantities.ts';
import { api } from '../api/client.ts';
import { useLoad } from '../api/use-load.ts';
import { hours, percent } from '../format.ts';
import { Card, Notice } from '../ui/basics.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Table } from '../ui/table.tsx';

const wait = (seconds: number): string => (seconds === 0 ? 'None' : hours(seconds));

const MEASURES: [string, (scenario: ScenarioView) => string][] = [
  ['Start at once', ({ startAtOnceShare }) => percent(startAtOnceShare)],
  ['Median wait', ({ medianWaitSeconds }) => wait(medianWaitSeconds)],
  ['95th-percentile wait', ({ p95WaitSeconds }) => wait(p95WaitSeconds)],
  ['Batch hours preempted', ({ preemptedBatchSeconds }) => hours(preemptedBatchSeconds)],
];

function Verdict({ deadline, targetWaitSeconds, smallestTeamSize }: ForecastView): VNode {
  const target = hours(targetWaitSeconds);
  if (deadline.p95WaitSeconds <= targetWaitSeconds) {
    return <Notice tone="good">Waits are short. Even on a deadline night, 19 in 20 start within {target}.</Notice>;
  }
  return (
    <Notice tone="warn">
      On a deadline night, 1 in 20 waits {hours(deadline.p95WaitSeconds)} or more.{' '}
      {smallestTeamSize ? `Teams of ${smallestTeamSize} would keep` : 'No team size keeps'} that under {target}.
    </Notice>
  );
}

type PromiseRow = [what: string, thisCourse: string, others: string, exists: string];

const promises = ({ hours: pools, storage }: ForecastView): PromiseRow[] => [
  ...pools.map(
    (each): PromiseRow => [
      `Hours on ${each.pool}`,
      hours(each.promisedSeconds),
      hours(each.promisedToOthersSeconds),
      hours(each.existingSeconds),
    ],
  ),
  [
    'Storage',
    formatSize(storage.promisedBytes),
    formatSize(storage.promisedToOthersBytes),
    storage.existingBytes === null ? 'Unknown' : formatSize(storage.existingBytes),
  ],
];

export function ForecastCard({ definition }: { definition: CourseDefinition }): VNode {
  const forecast = useLoad(() => api('POST /v1/forecasts', { body: definition }), [definition]);
  return (
    <Card title="Forecast" note="Simulated beside the courses that already run">
      <Loaded from={forecast}>
        {(view) => (
          <>
            <Verdict {...view} />
            <Table
              label="Waits"
              rows={MEASURES}
              empty=""
              columns={[
                { title: 'Waits', cell: ([name]) => name },
                { title: 'Ordinary', kind: 'number', cell: ([, read]) => read(view.ordinary) },
                { title: 'Deadline', kind: 'number', cell: ([, read]) => read(view.deadline) },
              ]}
            />
            <Table
              label="Promises"
              rows={promises(view)}
              empty=""
              columns={['Promised', 'This course', 'Others', 'Exists'].map((title, index) => ({
                title,
                kind: index > 0 ? 'number' : undefined,
                cell: (row: PromiseRow) => row[index],
              }))}
            />
            <details>
              <summary>What this assumes</summary>
              <ul class="muted">
                {view.assumptions.map((assumption) => (
                  <li key={assumption}>{assumption}</li>
                ))}
              </ul>
            </details>
          </>
        )}
      </Loaded>
    </Card>
  );
}
