import type { VNode } from 'preact';
import type { StatementEntry } from '#api/scheduler/ledger.ts';
import type { Balance } from '#api/scheduler/usage.ts';
import { hours } from './format.ts';
import { Meter } from './ui/meter.tsx';
import { type Column, TwoLines } from './ui/table.tsx';
import { When } from './viewer.tsx';

type Amounts = Omit<Balance, 'accounts'>;

const NEARLY_OUT_SHARE = 0.1;

/** Hours that are only held may come back, so they do not count as gone. */
export const isNearlyOut = ({ grantedSeconds: granted, usedSeconds }: Amounts): boolean =>
  granted !== null && granted > 0 && granted - usedSeconds <= granted * NEARLY_OUT_SHARE;

export const BalanceMeter = ({ of: { grantedSeconds, usedSeconds, heldSeconds } }: { of: Amounts }): VNode | null =>
  grantedSeconds === null ? null : <Meter parts={[usedSeconds, heldSeconds]} total={grantedSeconds} />;

function describe({ kind, jobId, jobName, user, actor, reason }: StatementEntry): [string, string | null] {
  const job = jobName ?? `Job ${jobId}`;
  if (kind === 'charge') return [job, `Run by ${user}`];
  if (kind === 'refund') return [`Refund: ${job}`, reason];
  return [kind === 'top_up' ? `Top-up from ${actor}` : 'Carried over', reason];
}

export const statementColumns = (where: Column<StatementEntry>): Column<StatementEntry>[] => [
  {
    title: 'What',
    cell(entry) {
      const [top, below] = describe(entry);
      return <TwoLines top={top} below={below} />;
    },
  },
  where,
  { title: 'When', kind: 'brief', cell: ({ at }) => <When at={at} /> },
  { title: 'Hours', kind: 'number', cell: ({ seconds }) => (seconds > 0 ? `+${hours(seconds)}` : hours(seconds)) },
];
