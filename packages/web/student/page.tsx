import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { api, listAll } from '../api/client.ts';
import { SLOW_MS, STEADY_MS, useLoad } from '../api/use-load.ts';
import { statementColumns } from '../balance.tsx';
import { JobsCard } from '../jobs/jobs-card.tsx';
import { hrefOf } from '../route.ts';
import { Card, Empty, Notice, PageHeading, Verbatim } from '../ui/basics.tsx';
import { type Closable, Dialog, useDialog } from '../ui/dialog.tsx';
import { Form } from '../ui/form.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { ListTable } from '../ui/table.tsx';
import { Until, useViewer } from '../viewer.tsx';
import { byCourse, CourseBudgets } from './budgets.tsx';
import { ScratchCard, StorageCard } from './storage.tsx';

interface Secret {
  title: string;
  about: string;
  make(): Promise<string>;
}

function SecretDialog({ title, about, make, onClose }: Secret & Closable): VNode {
  const [secret, setSecret] = useState<string>();
  return (
    <Dialog title={title} onClose={onClose}>
      {secret ? (
        <>
          <Notice tone="good">Copy it now. It is not shown again.</Notice>
          <Verbatim label={title} text={secret} />
        </>
      ) : (
        <Form action="Make one" onSubmit={() => make().then(setSecret)}>
          <p>{about}</p>
        </Form>
      )}
    </Dialog>
  );
}

const ownToken = (login: string): Secret => ({
  title: 'Command-line token',
  about: 'It lets the bursar command and your scripts act as you, for 90 days. Keep it to yourself.',
  make: async () =>
    (await api('POST /v1/users/{login}/tokens', { params: { login }, body: { expiresIn: '90d' } })).token,
});

const signInLink = (user: string): Secret => ({
  title: 'Sign-in link',
  about: `It signs its holder in as ${user}, once, within 15 minutes.`,
  make: async () => (await api('POST /v1/sign-in/links', { body: { user } })).url,
});

function Courses({ login }: { login: string }): VNode {
  const load = useLoad(() => listAll('GET /v1/users/{login}/budgets', { params: { login } }), [login], STEADY_MS);
  return (
    <Loaded from={load}>
      {(budgets) =>
        budgets.length === 0 ? (
          <Card title="No courses yet">
            <Empty>
              Hours appear here once a TA has added {login} to a course. Those who teach can{' '}
              <a href={hrefOf('new-course')}>request a course</a>.
            </Empty>
          </Card>
        ) : (
          byCourse(budgets).map((accounts) => {
            const [{ course, courseName, team, accessEndsAt }] = accounts;
            const note = (
              <>
                {team ? `Shared with team ${team}` : 'A personal budget'}
                <Until at={accessEndsAt} />
              </>
            );
            return (
              <Card key={course} title={courseName} note={note}>
                <CourseBudgets accounts={accounts} />
              </Card>
            );
          })
        )
      }
    </Loaded>
  );
}

/** What a student sees. An admin can see the same for anyone. */
export function PersonPage({ login }: { login: string }): VNode {
  const { isAdmin, site } = useViewer();
  const [dialog, open] = useDialog();
  const secret = (isAdmin ? signInLink : ownToken)(login);
  return (
    <>
      <PageHeading
        title={isAdmin ? login : 'My work'}
        note={`Hours, jobs and storage on ${site.name}`}
        actions={
          <button type="button" onClick={() => open((close) => <SecretDialog {...secret} onClose={close} />)}>
            {secret.title}
          </button>
        }
      />
      <div class="columns">
        <Courses login={login} />
      </div>
      <JobsCard title="Jobs" filter={{ user: login }} />
      <div class="columns">
        <StorageCard login={login} />
        <ScratchCard login={login} />
      </div>
      <Card title="Where the hours went" note="A run costs its time, once for each GPU. Waiting is free.">
        <ListTable
          list="GET /v1/users/{login}/statement"
          input={{ params: { login } }}
          everyMs={SLOW_MS}
          label="Where the hours went"
          empty="Nothing has been charged yet."
          columns={statementColumns({ title: 'Course', wideOnly: true, cell: ({ course }) => course })}
        />
      </Card>
      {dialog}
    </>
  );
}
