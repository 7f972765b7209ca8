import type { VNode } from 'preact';
import type { Loss } from '#api/storage/sweeps.ts';
import type { DirectoryView } from '#api/storage/usage.ts';
import { formatSize } from '#policy/quantities.ts';
import { type Answer, api, listAll, listPage, orNone } from '../api/client.ts';
import { STEADY_MS, useLoad } from '../api/use-load.ts';
import { age, count, plural } from '../format.ts';
import { Badge, Card, Empty, Notice, Verbatim } from '../ui/basics.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Meter } from '../ui/meter.tsx';
import { When } from '../viewer.tsx';

const SHOWN_SWEEPS = 5;

const nameOf = ({ area, course }: DirectoryView): string =>
  ({ home: 'Home', scratch: 'Scratch', course: `Course folder of ${course}`, workspace: `Workspace in ${course}` })[
    area
  ];

export function usedOfQuota({ usedBytes, quotaBytes }: DirectoryView): string {
  if (usedBytes === null) return 'Not measured';
  return quotaBytes === null ? formatSize(usedBytes) : `${formatSize(usedBytes)} of ${formatSize(quotaBytes)}`;
}

function Directory({ directory }: { directory: DirectoryView }): VNode {
  const { usedBytes, quotaBytes, path, problem, deleteAfter } = directory;
  const isLimited = usedBytes !== null && quotaBytes !== null;
  return (
    <div class="stack tighter">
      <div class="heading">
        <span>
          {nameOf(directory)} {isLimited && usedBytes >= quotaBytes && <Badge tone="bad">Full</Badge>}
        </span>
        <span class="muted">{usedOfQuota(directory)}</span>
      </div>
      {isLimited && <Meter parts={[usedBytes]} total={quotaBytes} />}
      <code class="muted">{path}</code>
      {problem && <Notice tone="warn">{problem}</Notice>}
      {deleteAfter && (
        <Notice tone="warn">
          It will be deleted after <When at={deleteAfter} />.
        </Notice>
      )}
    </div>
  );
}

export function StorageCard({ login }: { login: string }): VNode {
  const load = useLoad(
    () => listAll('GET /v1/users/{login}/storage', { params: { login } }).catch(orNone),
    [login],
    STEADY_MS,
  );
  return (
    <Card title="Storage">
      <Loaded from={load}>
        {(directories) =>
          !directories?.length ? (
            <Empty>Directories come with the first course.</Empty>
          ) : (
            directories.map((directory) => <Directory key={directory.id} directory={directory} />)
          )
        }
      </Loaded>
    </Card>
  );
}

export const amountLost = ({ deletedFiles, freedBytes }: Pick<Loss, 'deletedFiles' | 'freedBytes'>): string =>
  `${plural(deletedFiles, 'file')} (${formatSize(freedBytes)})`;

export const LostPaths = ({ loss: { paths, pathsComplete }, label }: { loss: Loss; label: string }): VNode => (
  <Verbatim
    label={label}
    text={[...paths, ...(pathsComplete ? [] : [`… the first ${count(paths.length)}`])].join('\n')}
  />
);

function Tonight({ nextSweepAt, tonight, measuredAt }: Answer<'GET /v1/users/{login}/scratch'>): VNode {
  if (nextSweepAt === null) return <Empty>Nothing in scratch is deleted by age.</Empty>;
  if (tonight === null) return <Empty>Scratch is being measured. This takes a moment.</Empty>;
  return (
    <>
      {tonight.deletedFiles === 0 ? (
        <Notice tone="good">
          Nothing goes at the next sweep, <When at={nextSweepAt} />.
        </Notice>
      ) : (
        <>
          <Notice tone="warn">
            <strong>{amountLost(tonight)}</strong> will be deleted <When at={nextSweepAt} />. Copy what you need to your
            home before then.
          </Notice>
          <LostPaths loss={tonight} label="Files that go at the next sweep" />
        </>
      )}
      <small>
        {tonight.maxAgeSeconds !== null &&
          `At ${formatSize(tonight.usedBytes)}, files stay for ${age(tonight.maxAgeSeconds)} after their last change. `}
        {measuredAt && (
          <>
            Measured <When at={measuredAt} />.
          </>
        )}
      </small>
    </>
  );
}

export function ScratchCard({ login }: { login: string }): VNode {
  const input = { params: { login } };
  const load = useLoad(() => api('GET /v1/users/{login}/scratch', input).catch(orNone), [login], STEADY_MS);
  const past = useLoad(() => listPage('GET /v1/users/{login}/scratch/sweeps', input, { limit: SHOWN_SWEEPS }), [login]);
  return (
    <Card title="Scratch clean-up">
      <Loaded from={load}>
        {(scratch) => (scratch ? <Tonight {...scratch} /> : <Empty>There is no scratch.</Empty>)}
      </Loaded>
      {past.value?.items
        .filter(({ deletedFiles }) => deletedFiles > 0)
        .map((sweep) => (
          <details key={sweep.sweepId}>
            <summary>
              {amountLost(sweep)} went <When at={sweep.at} />
            </summary>
            <LostPaths loss={sweep} label={`Files that went in sweep ${sweep.sweepId}`} />
          </details>
        ))}
    </Card>
  );
}
