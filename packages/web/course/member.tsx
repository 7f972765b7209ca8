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
import { useViewer, When } from '../viewer.tsx';
import type { PartProps } from './part.ts';
import { TopUpDialog } from './top-up.tsx';

type MemberProps = { member: MemberUsage } & PartProps & Closable;

const MemberTopUpDialog = ({ course, member, onClose }: MemberProps): VNode => (
  <TopUpDialog tag={course.tag} to={{ user: member.login }} onClose={onClose} />
);

const MoveDialog = ({ course: { tag }, member: { login, team }, onClose }: MemberProps): VNode => (
  <FormDialog
    title={`Move ${login}`}
    action="Move"
    onClose={onClose}
    onSubmit={(value) =>
      api('PUT /v1/courses/{tag}/members/{login}', {
        params: { tag, login },
        body: { team: value('team')?.toLowerCase() },
      })
    }
  >
    <Field name="team" label="Team" initial={team ?? ''} hint="A new name makes a new team" required />
    <p class="muted">Hours that are already spent stay with the team that spent them.</p>
  </FormDialog>
);

const ExtendDialog = ({ course: { tag }, member: { login }, onClose }: MemberProps): VNode => (
  <FormDialog
    title={`Extend the access of ${login}`}
    action="Extend"
    onClose={onClose}
    onSubmit={(value) =>
      api('PUT /v1/courses/{tag}/members/{login}', {
        params: { tag, login },
        query: { reason: value('reason') },
        body: { extendedTo: value('extendedTo') },
      })
    }
  >
    <Field name="extendedTo" label="Last day" type="date" hint="They keep their hours and files until then" required />
    <Field name="reason" label="Reason" />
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
  const isStudent = member.role === 'student';
  const button = (label: string, Next: (props: MemberProps) => VNode): VNode => (
    <button type="button" onClick={() => open((close) => <Next {...props} onClose={close} />)}>
      {label}
    </button>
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
            {accounts[0]?.accessEndsAt && (
              <small>
                Their access ends <When at={accounts[0].accessEndsAt} />.
              </small>
            )}
          </>
        )}
      </Loaded>
      <div class="row">
        {button('Top up', MemberTopUpDialog)}
        {isStudent && course.hasTeams && button('Move to a team', MoveDialog)}
        {isStudent && course.endsAt !== null && button('Extend', ExtendDialog)}
        {isStudent && button('Remove', RemoveDialog)}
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
