import type { PeopleChanges } from '#api/accounts/changes.ts';
import { formatLocal } from '#policy/local-time.ts';
import type { RollPlan } from './plan.ts';
import type { Wish } from './roll.ts';

export function reportOf(
  { changes, conflicts }: Pick<RollPlan, 'changes' | 'conflicts'>,
  listed: readonly Wish[],
  pending: string[],
): PeopleChanges {
  const report: PeopleChanges = {
    added: [],
    unchanged: [],
    removed: [],
    placed: [],
    moved: [],
    newRoles: [],
    extended: [],
    conflicts,
    pending,
  };
  for (const { before, after } of changes) {
    const { login, role, team, extendedTo } = after;
    const was = before?.isMember ? before : undefined;
    if (!after.isMember) {
      report.removed.push(login);
      continue;
    }
    if (!was) report.added.push(login);
    if (!was && team !== null) report.placed.push({ login, team });
    if (was && was.team !== team) report.moved.push({ login, from: was.team, to: team });
    if (role !== (was?.role ?? 'student')) report.newRoles.push({ login, role });
    if (extendedTo?.getTime() !== was?.extendedTo?.getTime()) {
      report.extended.push({ login, to: extendedTo?.toISOString() ?? null });
    }
  }
  const added = new Set(report.added);
  report.unchanged = listed
    .map(({ login }) => login)
    .filter((login) => !added.has(login))
    .sort();
  return report;
}

/** The report as a diff: `+` came, `-` went, `~` changed, and `!` needs a look. */
export function describePeople(report: PeopleChanges, timezone: string): string[] {
  const teams = new Map(report.placed.map(({ login, team }) => [login, ` (team ${team})`]));
  return [
    ...report.added.map((login) => `+ ${login}${teams.get(login) ?? ''}`),
    ...report.removed.map((login) => `- ${login}`),
    ...report.newRoles.map(({ login, role }) => `~ ${login} becomes a ${role === 'ta' ? 'TA' : role}`),
    ...report.moved.map(({ login, from, to }) => `~ ${login}: ${from ?? 'no team'} -> ${to ?? 'no team'}`),
    ...report.extended.map(
      ({ login, to }) => `~ ${login} has access until ${to ? formatLocal(new Date(to), timezone) : "the course's end"}`,
    ),
    ...report.conflicts.map(({ login, reason }) => `! ${login} ${reason}`),
    ...report.pending.map((login) => `! ${login} is pending: the host does not know this login yet`),
  ];
}
