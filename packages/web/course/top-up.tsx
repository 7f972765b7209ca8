import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { TopUpResult } from '#api/scheduler/ledger.ts';
import type { Balance, HolderUsage } from '#api/scheduler/usage.ts';
import { api, listPage } from '../api/client.ts';
import { useLoad } from '../api/use-load.ts';
import { count, hours } from '../format.ts';
import { Notice } from '../ui/basics.tsx';
import { type Closable, Dialog, type OpenDialog } from '../ui/dialog.tsx';
import { Field, Form, type Values } from '../ui/form.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { RowAction } from '../ui/table.tsx';
import { useViewer } from '../viewer.tsx';

type Recipient = 'all' | { team: string } | { user: string };

interface TopUpProps extends Closable {
  tag: string;
  to: Recipient;
  /** The budget to offer first, where the course has several. */
  first?: Balance;
}

function nameOf(to: Recipient): string {
  if (to === 'all') return 'everyone';
  return 'team' in to ? `team ${to.team}` : to.user;
}

/** The reserve, and the course's budgets, which are the same for every holder. */
async function loadChoices(tag: string): Promise<{ reserveSeconds: number; budgets: string[][] }> {
  const [usage, holders] = await Promise.all([
    api('GET /v1/courses/{tag}/usage', { params: { tag } }),
    listPage('GET /v1/courses/{tag}/usage/holders', { params: { tag } }, { limit: 1 }),
  ]);
  const budgets = holders.items[0]?.budgets.map(({ accounts }) => accounts) ?? [];
  return { reserveSeconds: usage.reserveRemainingSeconds, budgets };
}

const Given = ({ holders, secondsEach, reserveRemainingSeconds }: TopUpResult): VNode => (
  <Notice tone="good">
    Added {hours(secondsEach)} to {holders > 1 ? `each of ${count(holders)} budgets` : 'the budget'}. The reserve has{' '}
    {hours(reserveRemainingSeconds)} left.
  </Notice>
);

export function TopUpDialog({ tag, to, first, onClose }: TopUpProps): VNode {
  const { isAdmin } = useViewer();
  const choices = useLoad(() => loadChoices(tag), [tag]);
  const [given, setGiven] = useState<TopUpResult>();

  async function give(value: Values, headers: Record<string, string>): Promise<void> {
    const what = { amount: `${Number(value('amount'))}h`, reason: value('reason') ?? '', account: value('account') };
    const body = { ...(to === 'all' ? { all: true } : to), ...what };
    setGiven(await api('POST /v1/courses/{tag}/top-ups', { params: { tag }, body, headers }));
  }

  const isFirst = ([account]: string[]): number => Number(account === first?.accounts[0]);
  return (
    <Dialog title={`Top up ${nameOf(to)}`} onClose={onClose}>
      {given ? (
        <Given {...given} />
      ) : (
        <Loaded from={choices}>
          {({ reserveSeconds, budgets }) => (
            <Form action="Top up" onSubmit={give}>
              <p>
                {isAdmin
                  ? "An admin's top-up leaves the reserve as it is."
                  : `It comes out of the reserve, which has ${hours(reserveSeconds)} left.`}
              </p>
              <div class="fields">
                <Field
                  name="amount"
                  label="Hours"
                  type="number"
                  min={0.25}
                  step={0.25}
                  hint={to === 'all' ? 'For each team, or each student if there are no teams' : undefined}
                  required
                />
                {budgets.length > 1 && (
                  <Field
                    name="account"
                    label="Budget"
                    options={budgets
                      .toSorted((a, b) => isFirst(b) - isFirst(a))
                      .map((accounts) => [accounts[0] ?? '', accounts.join(', ')])}
                  />
                )}
              </div>
              <Field name="reason" label="Reason" hint="They see it in their statement" required />
            </Form>
          )}
        </Loaded>
      )}
    </Dialog>
  );
}

interface TopUpActionProps {
  tag: string;
  holder: HolderUsage;
  first?: Balance;
  open: OpenDialog;
}

export function TopUpAction({ tag, holder: { holder, holderKind }, first, open }: TopUpActionProps): VNode {
  const to = holderKind === 'team' ? { team: holder } : { user: holder };
  const show = (): void => open((close) => <TopUpDialog tag={tag} to={to} first={first} onClose={close} />);
  return <RowAction label="Top up" about={holder} onClick={show} />;
}
