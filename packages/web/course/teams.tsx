import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { HolderUsage } from '#api/scheduler/usage.ts';
import { listAll } from '../api/client.ts';
import { useLoad } from '../api/use-load.ts';
import { BalanceMeter } from '../balance.tsx';
import { hours } from '../format.ts';
import { Card } from '../ui/basics.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { matches, Search } from '../ui/search.tsx';
import { RowAction, Table, TwoLines } from '../ui/table.tsx';
import type { PartProps } from './part.ts';
import { TeamDialog } from './team-dialog.tsx';
import { TopUpAction } from './top-up.tsx';

export function Teams({ course: { tag }, open }: PartProps): VNode {
  const load = useLoad(async () => {
    const holders = await listAll('GET /v1/courses/{tag}/usage/holders', { params: { tag } });
    return holders.filter(({ holderKind, members }) => holderKind === 'team' && members.length > 0);
  }, [tag]);
  const [search, setSearch] = useState('');
  const edit = (team?: HolderUsage): void => open((close) => <TeamDialog tag={tag} team={team} onClose={close} />);
  const controls = (
    <>
      <Search label="Find a team or login" onChange={setSearch} />
      <button type="button" onClick={() => edit()}>
        New team
      </button>
    </>
  );
  return (
    <Card title="Teams" note="A team shares one budget, and one member runs at a time" actions={controls}>
      <Loaded from={load}>
        {(teams) => (
          <Table
            key={search}
            label="Teams"
            rows={teams.filter(({ holder, members }) => matches(search, holder, ...members))}
            pageSize={25}
            keyOf={({ holder }) => holder}
            empty={
              teams.length > 0 ? 'No team matches.' : 'There are no teams. Each student has a budget of their own.'
            }
            columns={[
              {
                title: 'Team',
                cell: ({ holder, members }) => <TwoLines top={<strong>{holder}</strong>} below={members.join(', ')} />,
              },
              {
                title: 'Spent',
                kind: 'name',
                wideOnly: true,
                cell: ({ budgets: [shared] }) => shared && <BalanceMeter of={shared} />,
              },
              {
                title: 'Left',
                kind: 'number',
                cell: ({ budgets: [shared] }) => shared && hours(shared.remainingSeconds),
              },
              {
                title: 'Actions',
                kind: 'actions',
                cell: (team) => (
                  <>
                    <TopUpAction tag={tag} holder={team} open={open} />
                    <RowAction label="Edit" about={team.holder} onClick={() => edit(team)} />
                  </>
                ),
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
