import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { MemberUsage } from '#api/scheduler/usage.ts';
import { listAll } from '../api/client.ts';
import { useLoad } from '../api/use-load.ts';
import { isNearlyOut } from '../balance.tsx';
import { hours } from '../format.ts';
import { Badge, Card } from '../ui/basics.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { matches, Search } from '../ui/search.tsx';
import { Table } from '../ui/table.tsx';
import { When } from '../viewer.tsx';
import { checkColumn } from './member.tsx';
import type { PartProps } from './part.ts';

type View = (members: MemberUsage[]) => MemberUsage[];

const VIEWS: Record<string, View> = {
  Everyone: (members) => members,
  'Most hours used': (members) => members.toSorted((a, b) => b.usedSeconds - a.usedSeconds),
  'Nearly out': (members) => members.filter(({ budgets }) => budgets.some(isNearlyOut)),
  'Never started': (members) => members.filter(({ neverStarted }) => neverStarted),
  'Without a team': (members) => members.filter(({ role, team }) => role === 'student' && team === null),
  TAs: (members) => members.filter(({ role }) => role === 'ta'),
};

export function People({ course, open }: PartProps): VNode {
  const { tag } = course;
  const load = useLoad(() => listAll('GET /v1/courses/{tag}/usage/members', { params: { tag } }), [tag]);
  const [search, setSearch] = useState('');
  const [view, setView] = useState('Everyone');
  const rows = useMemo(
    () => VIEWS[view]?.(load.value?.filter(({ login, team }) => matches(search, login, team)) ?? []) ?? [],
    [load.value, view, search],
  );
  const controls = (
    <>
      <Search label="Find a login or team" onChange={setSearch} />
      <select aria-label="Show" onChange={({ currentTarget }) => setView(currentTarget.value)}>
        {Object.keys(VIEWS).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </>
  );
  return (
    <Card title="People" note="Check someone to see whether they can start, and if not, why" actions={controls}>
      <Loaded from={load}>
        {() => (
          <Table
            key={`${view} ${search}`}
            label="People"
            rows={rows}
            pageSize={25}
            keyOf={({ login }) => login}
            empty="Nobody here matches. Someone who is missing from the course can be added under Roster."
            columns={[
              { title: 'Login', cell: ({ login }) => <strong>{login}</strong> },
              { title: 'Team', cell: ({ role, team }) => (role === 'ta' ? <Badge>TA</Badge> : (team ?? '–')) },
              {
                title: 'Last run',
                wideOnly: true,
                cell: ({ lastRunAt }) => (lastRunAt ? <When at={lastRunAt} /> : <span class="muted">Never</span>),
              },
              { title: 'Used', kind: 'number', wideOnly: true, cell: ({ usedSeconds }) => hours(usedSeconds) },
              { title: 'Left', kind: 'number', cell: ({ remainingSeconds }) => hours(remainingSeconds) },
              checkColumn({ course, open }),
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
