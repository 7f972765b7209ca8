import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { HolderUsage } from '#api/scheduler/usage.ts';
import { api, listAll } from '../api/client.ts';
import { useLoad } from '../api/use-load.ts';
import { BalanceMeter } from '../balance.tsx';
import { hours } from '../format.ts';
import { Card } from '../ui/basics.tsx';
import type { Closable } from '../ui/dialog.tsx';
import { Field, FormDialog, namesIn, type Values } from '../ui/form.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { matches, Search } from '../ui/search.tsx';
import { RowAction, Table, TwoLines } from '../ui/table.tsx';
import type { PartProps } from './part.ts';
import { TopUpAction } from './top-up.tsx';

function TeamDialog({ tag, team, onClose }: { tag: string; team?: HolderUsage } & Closable): VNode {
  async function save(value: Values): Promise<void> {
    const name = team?.holder ?? value('name') ?? '';
    const before = team?.members ?? [];
    const after = [...new Set(namesIn(value('members')?.toLowerCase()))];
    const moves = [
      ...after.filter((login) => !before.includes(login)).map((login) => ({ login, team: name })),
      ...before.filter((login) => !after.includes(login)).map((login) => ({ login, team: null })),
    ];
    if (moves.length > 0) await api('PATCH /v1/courses/{tag}/teams', { params: { tag }, body: { moves } });
  }
  return (
    <FormDialog title={team ? `Edit team ${team.holder}` : 'New team'} action="Save" onClose={onClose} onSubmit={save}>
      {!team && <Field name="name" label="Name" hint="In lower case, such as lanterns" required />}
      <Field
        name="members"
        label="Members"
        type="lines"
        initial={team?.members.join('\n')}
        hint="Logins. Someone you add leaves their present team. Someone you take out is left without one."
        required={!team}
      />
    </FormDialog>
  );
}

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
