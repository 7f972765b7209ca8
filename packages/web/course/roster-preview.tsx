import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RosterWritten } from '#api/accounts/rosters.ts';
import { ApiError, api } from '../api/client.ts';
import { useLoad } from '../api/use-load.ts';
import { count, plural } from '../format.ts';
import { Badge, Card, Figure, Figures, Notice, type Tone } from '../ui/basics.tsx';
import { Choice, Field, Form, type Values } from '../ui/form.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Table, TwoLines } from '../ui/table.tsx';

export interface Upload {
  /** Tells one upload from the next, even of a file with the same name. */
  id: number;
  name: string;
  bytes: Uint8Array;
}

interface Options {
  prune?: boolean;
  loginColumn?: string;
  teamColumn?: string;
  teamPattern?: string;
}

interface Preview extends RosterWritten {
  /** Why the removals need a second word, if they do. */
  guard?: string;
}

type Line = [tone: Tone, change: string, who: string, detail?: string];

/** What needs a TA's attention comes first. */
function linesOf(roster: RosterWritten): Line[] {
  const teamOf = new Map(roster.placed.map(({ login, team }) => [login, `Team ${team}`]));
  return [
    ...roster.unresolved.map(({ line, reason }): Line => ['bad', 'Unclear', `Line ${line}`, reason]),
    ...roster.conflicts.map(({ login, reason }): Line => ['warn', 'Conflict', login, reason]),
    ...roster.removed.map((login): Line => ['bad', 'Remove', login]),
    ...roster.pending.map((login): Line => ['warn', 'Pending', login, 'The cluster does not know this login yet.']),
    ...roster.moved.map(({ login, to }): Line => ['warn', 'Move', login, to ? `To team ${to}` : 'To no team']),
    ...roster.skipped.map(({ line, reason }): Line => ['plain', 'Skip', `Line ${line}`, reason]),
    ...roster.added.map((login): Line => ['good', 'Add', login, teamOf.get(login)]),
  ];
}

async function preview(tag: string, body: Uint8Array, options: Options): Promise<Preview> {
  const ask = (force?: true): Promise<RosterWritten> =>
    api('POST /v1/courses/{tag}/roster', { params: { tag }, query: { ...options, dryRun: true, force }, body });
  return ask().catch(async (error) => {
    if (!(error instanceof ApiError && error.problem.code === 'prune_refused')) throw error;
    const forced = await ask(true);
    const why =
      forced.unresolved.length > 0
        ? 'An unclear row may be one of those who would go'
        : 'Over a third of the class would go';
    return { ...forced, guard: `${why}. Is this the right file?` };
  });
}

const Changes = ({ roster }: { roster: RosterWritten }): VNode => (
  <>
    <Figures>
      <Figure label="To add">{count(roster.added.length)}</Figure>
      <Figure label="Already in">{count(roster.unchanged.length)}</Figure>
      <Figure label="To remove">{count(roster.removed.length)}</Figure>
      <Figure label="Unclear rows">{count(roster.unresolved.length)}</Figure>
    </Figures>
    <Table
      label="Changes"
      rows={linesOf(roster)}
      empty="The course already matches this roster."
      columns={[
        { title: 'Change', kind: 'brief', cell: ([tone, change]) => <Badge tone={tone}>{change}</Badge> },
        { title: 'Who', cell: ([, , who, detail]) => <TwoLines top={who} below={detail} /> },
      ]}
    />
  </>
);

interface RosterPreviewProps {
  tag: string;
  upload: Upload;
  onApplied(roster: RosterWritten): void;
}

export function RosterPreview({ tag, upload, onApplied }: RosterPreviewProps): VNode {
  const [options, setOptions] = useState<Options>({});
  const load = useLoad(() => preview(tag, upload.bytes, options), [tag, options]);
  const apply = (value: Values): Promise<void> =>
    api('POST /v1/courses/{tag}/roster', {
      params: { tag },
      query: { ...options, force: value('force') !== undefined, reason: `Roster ${upload.name}` },
      body: upload.bytes,
    }).then(onApplied);
  const readColumns = async (value: Values): Promise<void> =>
    setOptions({
      ...options,
      loginColumn: value('loginColumn'),
      teamColumn: value('teamColumn'),
      teamPattern: value('teamPattern'),
    });

  return (
    <Card title={`Preview of ${upload.name}`} note="Nothing has changed yet">
      <Choice checked={options.prune ?? false} onChange={(prune) => setOptions({ ...options, prune })} hint="TAs stay">
        Also remove students who are not listed
      </Choice>
      <Loaded from={load}>
        {(roster) => (
          <>
            <Changes roster={roster} />
            <Form action="Apply the roster" onSubmit={apply}>
              {roster.guard && (
                <>
                  <Notice tone="warn">{roster.guard}</Notice>
                  <Choice name="force" required>
                    Yes, remove {plural(roster.removed.length, 'student')}
                  </Choice>
                </>
              )}
            </Form>
          </>
        )}
      </Loaded>
      <details>
        <summary>Say how to read it</summary>
        <Form action="Read again" onSubmit={readColumns}>
          <div class="fields">
            <Field name="loginColumn" label="Header of the logins" />
            <Field name="teamColumn" label="Header of the teams" />
            <Field name="teamPattern" label="Team pattern" hint="Which groups are teams, such as Team *" />
          </div>
        </Form>
      </details>
    </Card>
  );
}
