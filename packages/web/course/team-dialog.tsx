import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { PeopleChanges } from '#api/accounts/changes.ts';
import type { HolderUsage } from '#api/scheduler/usage.ts';
import { ApiError, api } from '../api/client.ts';
import { Notice } from '../ui/basics.tsx';
import { type Closable, Dialog } from '../ui/dialog.tsx';
import { Field, Form, namesIn, type Values } from '../ui/form.tsx';

interface Move {
  login: string;
  team: string | null;
}

const movesBetween = (team: string, before: string[], after: string[]): Move[] => [
  ...after.filter((login) => !before.includes(login)).map((login) => ({ login, team })),
  ...before.filter((login) => !after.includes(login)).map((login) => ({ login, team: null })),
];

/** The API finds fault with `moves[1].login`, where a TA needs to hear what they typed. */
function inTypedWords(error: unknown, moves: Move[]): unknown {
  const [finding] = (error instanceof ApiError && error.problem.errors) || [];
  const [, index, key] = finding?.path.match(/^moves\[(\d+)\]\.(login|team)$/) ?? [];
  const typed = moves[Number(index)]?.[key as keyof Move];
  return typed ? new Error(`"${typed}" ${finding?.message}.`) : error;
}

/** What came out otherwise than asked. A course with a team size leaves nobody without a team. */
function surprisesIn({ moved }: PeopleChanges, moves: Move[]): string[] {
  return moves.flatMap(({ login, team }) => {
    const to = moved.find((move) => move.login === login)?.to;
    if (team !== null || to === null) return [];
    return to
      ? `${login} is now in ${to}.`
      : `${login} stays, since everyone here has a team. Add them to another instead.`;
  });
}

export function TeamDialog({ tag, team, onClose }: { tag: string; team?: HolderUsage } & Closable): VNode {
  const [surprises, setSurprises] = useState<string[]>();

  async function save(value: Values): Promise<void> {
    const name = team?.holder ?? value('name')?.toLowerCase() ?? '';
    const moves = movesBetween(name, team?.members ?? [], [...new Set(namesIn(value('members')?.toLowerCase()))]);
    if (moves.length === 0) return onClose();
    const written = await api('PATCH /v1/courses/{tag}/teams', { params: { tag }, body: { moves } }).catch((error) =>
      Promise.reject(inTypedWords(error, moves)),
    );
    const found = surprisesIn(written, moves);
    return found.length > 0 ? setSurprises(found) : onClose();
  }

  return (
    <Dialog title={team ? `Edit team ${team.holder}` : 'New team'} onClose={onClose}>
      {surprises ? (
        <Notice tone="warn">{surprises.join(' ')}</Notice>
      ) : (
        <Form action="Save" onSubmit={save}>
          {!team && <Field name="name" label="Name" hint="One word, such as lanterns" required />}
          <Field
            name="members"
            label="Members"
            type="lines"
            initial={team?.members.join('\n')}
            hint="Logins. Someone you add leaves their present team."
            required={!team}
          />
        </Form>
      )}
    </Dialog>
  );
}
