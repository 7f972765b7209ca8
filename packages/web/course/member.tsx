import type { VNode } from 'preact';
import type { MemberUsage } from '#api/scheduler/usage.ts';
import { api, listAll } from '../api/client.ts';
import { LIVE_MS, useLoad } from '../api/use-load.ts';
import { hrefOf } from '../route.ts';
import { CourseBudgets } from '../student/budgets.tsx';
import { Notice } from '../ui/basics.tsx';
import { type Closable, Dialog } from '../ui/dialog.tsx';
import { Field, FormDialog } from '../ui/form.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { type Column, RowAction } from '../ui/table.tsx';
import { useViewer } from '../viewer.tsx';
import type { PartProps } from './part.ts';
import { TopUpDialog } from './top-up.tsx';

type MemberProps = { member: MemberUsage } & PartProps & Closable;

const MoveDialog = ({ course: { tag }, member: { login, team }, onClose }: MemberProps): VNode => (
  <FormDialog
    title={`Move ${login}`}
    action="Move"
    onClose={onClose}
    onSubmit={(value) =>
      api('PUT /v1/courses/{tag}/members/{login}', { params: { tag, login }, body: { team: value('team') } })
    }
  >
    <Field name="team" label="Team" initial={team ?? ''} hint="A new name makes a new team" required />
    <p class="muted">Hours that are already spent stay with the team that spent them.</p>
  </FormDialog>
);

const RemoveDialog = ({ course: { tag }, member: { login }, onClose }: MemberProps): VNode => (
  <FormDialog
    title={`Remove ${login}`}
    action="Remove from the course"
    onClose={onClose}
    onSubmit={(value) =>
      api('DELETE /v1/courses/{tag}/members/{login}', { params: { tag, login }, query: { reason: value('reason') } })
    }
  >
    <p>Their jobs in this course are cancelled. If they rejoin, they find their old balance.</p>
    <Field name="reason" label="Reason" />
  </FormDialog>
);

/** Answers "why can't they start?" with the very check that a submit would meet. */
function MemberDialog(props: MemberProps): VNode {
  const { course, member, open, onClose } = props;
  const { isAdmin } = useViewer();
  const params = { tag: course.tag, login: member.login };
  const load = useLoad(() => listAll('GET /v1/courses/{tag}/members/{login}/budgets', { params }), [params], LIVE_MS);
  const topUp = (close: () => void): VNode => (
    <TopUpDialog tag={course.tag} to={{ user: member.login }} onClose={close} />
  );
  return (
    <Dialog title={member.team ? `${member.login}, team ${member.team}` : member.login} onClose={onClose}>
      <Loaded from={load}>
        {(accounts) => (
          <>
            {accounts.length > 0 && accounts.every(({ canStart }) => canStart) && (
              <Notice tone="good">Nothing keeps {member.login} from starting.</Notice>
            )}
            <CourseBudgets accounts={accounts} />
          </>
        )}
      </Loaded>
      <div class="row">
        <button type="button" onClick={() => open(topUp)}>
          Top up
        </button>
        {member.role === 'student' && (
          <>
            <button type="button" onClick={() => open((close) => <MoveDialog {...props} onClose={close} />)}>
              Move to a team
            </button>
            <button type="button" onClick={() => open((close) => <RemoveDialog {...props} onClose={close} />)}>
              Remove
            </button>
          </>
        )}
        {isAdmin && <a href={hrefOf('people', member.login)}>Open their page</a>}
      </div>
    </Dialog>
  );
}

export const checkColumn = (part: PartProps): Column<MemberUsage> => ({
  title: 'Actions',
  kind: 'actions',
  cell: (member) => (
    <RowAction
      label="Check"
      about={member.login}
      onClick={() => part.open((close) => <MemberDialog {...part} member={member} onClose={close} />)}
    />
  ),
});
