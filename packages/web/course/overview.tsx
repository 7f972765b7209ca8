import type { VNode } from 'preact';
import type { Balance, CourseUsage, HolderUsage } from '#api/scheduler/usage.ts';
import { formatLocal } from '#policy/local-time.ts';
import { api, listAll } from '../api/client.ts';
import { SLOW_MS, useLoad } from '../api/use-load.ts';
import { isNearlyOut } from '../balance.tsx';
import { count, hours } from '../format.ts';
import { hrefOf } from '../route.ts';
import { Badge, Card, Empty, Figure, Figures, Notice } from '../ui/basics.tsx';
import { DailyChart } from '../ui/chart.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { ListTable, Table } from '../ui/table.tsx';
import { useViewer } from '../viewer.tsx';
import { dailySeries } from './days.ts';
import { checkColumn } from './member.tsx';
import type { PartProps } from './part.ts';
import { TopUpAction } from './top-up.tsx';

const SHORT_LIST = 5;

function Usage({ usage, course }: { usage: CourseUsage } & Pick<PartProps, 'course'>): VNode {
  const { timezone } = useViewer().site;
  const today = formatLocal(new Date(), timezone).slice(0, 10);
  const lastDay = course.state === 'ended' ? (usage.days.at(-1)?.date ?? today) : today;
  return (
    <>
      <div class="card">
        <Figures>
          <Figure label="Hours used" note={`${hours(usage.heldSeconds)} held`}>
            {hours(usage.usedSeconds)}
          </Figure>
          <Figure label="Reserve left" note={`of ${hours(usage.reserveSeconds)}`}>
            {hours(usage.reserveRemainingSeconds)}
          </Figure>
          <Figure label="Students started" note={`of ${count(usage.students)}`}>
            {count(usage.students - usage.neverStarted)}
          </Figure>
          <Figure label="Jobs running" note={`${count(usage.waitingJobs)} waiting`}>
            {count(usage.runningJobs)}
          </Figure>
        </Figures>
      </div>
      <Card title="Hours a day">
        {usage.days.length === 0 ? (
          <Empty>The class's usage appears here after the first job has ended.</Empty>
        ) : (
          <DailyChart
            data={dailySeries(usage.days, lastDay)}
            label="Bar chart of the hours that the class used each day"
          />
        )}
      </Card>
    </>
  );
}

const lowBudgets = (holders: HolderUsage[]): { holder: HolderUsage; budget: Balance }[] =>
  holders
    .filter(({ members }) => members.length > 0)
    .flatMap((holder) => holder.budgets.filter(isNearlyOut).map((budget) => ({ holder, budget })))
    .sort((a, b) => (a.budget.remainingSeconds ?? 0) - (b.budget.remainingSeconds ?? 0));

function NearlyOut({ course: { tag }, open }: PartProps): VNode {
  const load = useLoad(
    () => listAll('GET /v1/courses/{tag}/usage/holders', { params: { tag } }).then(lowBudgets),
    [tag],
  );
  return (
    <Card title="Nearly out" note="A tenth of the budget or less is unspent">
      <Loaded from={load}>
        {(rows) => (
          <Table
            label="Nearly out"
            rows={rows}
            pageSize={SHORT_LIST}
            empty="Everyone has hours to spare."
            columns={[
              {
                title: 'Who',
                cell: ({ holder: { holder, holderKind, members, budgets }, budget }) => (
                  <>
                    <strong>{holder}</strong>{' '}
                    <span class="muted">
                      {holderKind === 'team' && members.join(', ')}
                      {budget !== budgets[0] && ` (${budget.accounts.join(', ')})`}
                    </span>
                  </>
                ),
              },
              {
                title: 'Left',
                kind: 'number',
                cell: ({ budget: { remainingSeconds: left } }) => (
                  <Badge tone={left === 0 ? 'bad' : 'warn'}>{hours(left)}</Badge>
                ),
              },
              {
                title: 'Actions',
                kind: 'actions',
                cell: ({ holder, budget }) => <TopUpAction tag={tag} holder={holder} first={budget} open={open} />,
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

export function Overview({ course, open }: PartProps): VNode {
  const { tag } = course;
  const usage = useLoad(() => api('GET /v1/courses/{tag}/usage', { params: { tag } }), [tag], SLOW_MS);
  return (
    <>
      {course.studentCount === 0 && (
        <Notice tone="good">
          This course has no students yet. <a href={hrefOf('courses', tag, 'roster')}>Add them from a roster</a>.
        </Notice>
      )}
      <Loaded from={usage}>{(value) => <Usage usage={value} course={course} />}</Loaded>
      <div class="columns">
        <NearlyOut course={course} open={open} />
        <Card title="Never started" note="They have not run a notebook or a job">
          <ListTable
            list="GET /v1/courses/{tag}/usage/members"
            input={{ params: { tag }, query: { neverStarted: true } }}
            pageSize={SHORT_LIST}
            label="Never started"
            empty={course.studentCount > 0 ? 'Everyone has started.' : 'Nobody is enrolled.'}
            columns={[
              { title: 'Who', cell: ({ login }) => <strong>{login}</strong> },
              { title: 'Team', cell: ({ team, role }) => <span class="muted">{role === 'ta' ? 'TA' : team}</span> },
              checkColumn({ course, open }),
            ]}
          />
        </Card>
      </div>
    </>
  );
}
