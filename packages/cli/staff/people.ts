import type { Command } from 'commander';
import type { RowNote } from '#api/accounts/rosters.ts';
import { callsApi, readInput, type WriteOptions, writing } from '../command.ts';
import { allOf } from '../connection.ts';
import { badInput, EXIT } from '../exit.ts';
import { listing, when } from '../print.ts';
import type { PruneOptions } from './apply.ts';
import { diffReport, pruning } from './courses.ts';

type RosterOptions = PruneOptions &
  Partial<Record<'loginColumn' | 'mailColumn' | 'teamColumn' | 'teamPattern' | 'json', string>>;

function addRosterCommands(roster: Command): void {
  callsApi(
    pruning(roster.command('upload <tag> <file>').description('add the people in a list, CSV or .xlsx file'))
      .option('--login-column <header>', 'the column with logins')
      .option('--mail-column <header>', 'the column with addresses')
      .option('--team-column <header>', 'the column with groups')
      .option('--team-pattern <pattern>', 'which groups are teams, such as "Team *"'),
    async ({ call }, tag: string, file: string, { json: _json, ...query }: RosterOptions) => {
      const written = await call('POST /v1/courses/{tag}/roster', {
        params: { tag },
        query,
        body: await readInput(file),
      });
      const { added, unchanged, removed, skipped, unresolved, diff } = written;
      const notes = (label: string, rows: RowNote[]): string[] =>
        rows.map(({ line, reason }) => `${label} line ${line}: ${reason}`);
      const total = `${added.length} added, ${unchanged.length} unchanged, ${removed.length} removed, ${unresolved.length} not understood.`;
      const lines = [...diff, ...notes('Skipped', skipped), ...notes('Not understood,', unresolved), total];
      return { data: written, lines, exitCode: unresolved.length > 0 ? EXIT.refused : EXIT.done };
    },
  );
  callsApi(roster.command('list <tag>').description("list a course's members"), async ({ call }, tag: string) =>
    listing(await allOf((query) => call('GET /v1/courses/{tag}/members', { params: { tag }, query })), {
      Login: ({ login }) => login,
      Role: ({ role }) => role,
      Team: ({ team }) => team,
      'Extended to': ({ extendedTo }) => when(extendedTo),
    }),
  );
  callsApi(
    writing(roster.command('set <tag> <login>').description('add one person, or change their place'))
      .option('--role <role>', 'student or ta')
      .option('--team <name>', 'their team')
      .option('--until <date>', 'a later end, for this person alone'),
    async (
      { call },
      tag: string,
      login: string,
      options: WriteOptions & { role?: 'student' | 'ta'; team?: string; until?: string },
    ) => {
      const { dryRun, reason, role, team, until: extendedTo } = options;
      const input = { params: { tag, login }, query: { dryRun, reason }, body: { role, team, extendedTo } };
      return diffReport(await call('PUT /v1/courses/{tag}/members/{login}', input));
    },
  );
  callsApi(
    writing(
      roster.command('remove <tag> <login>').description('remove one person, and cancel their jobs in the course'),
    ),
    async ({ call }, tag: string, login: string, { dryRun, reason }: WriteOptions) => {
      await call('DELETE /v1/courses/{tag}/members/{login}', { params: { tag, login }, query: { dryRun, reason } });
      return { data: { removed: [login] }, lines: [`Removed ${login} from ${tag}.`] };
    },
  );
}

function move(pair: string): { login: string; team: string } {
  const [login, team] = pair.split('=');
  if (!login || !team) throw badInput(`Write each move as LOGIN=TEAM, not ${pair}.`);
  return { login, team };
}

function addTeamCommands(teams: Command): void {
  callsApi(teams.command('list <tag>').description("list a course's teams"), async ({ call }, tag: string) =>
    listing(await allOf((query) => call('GET /v1/courses/{tag}/teams', { params: { tag }, query })), {
      Team: ({ name }) => name,
      Members: ({ members }) => members.join(' '),
    }),
  );
  callsApi(
    writing(
      teams
        .command('move <tag> <login=team...>')
        .description('move students, all at once, so that two moves make a swap'),
    ),
    async ({ call }, tag: string, pairs: string[], { dryRun, reason }: WriteOptions) =>
      diffReport(
        await call('PATCH /v1/courses/{tag}/teams', {
          params: { tag },
          query: { dryRun, reason },
          body: { moves: pairs.map(move) },
        }),
      ),
  );
}

export function addPeopleCommands(program: Command): void {
  addRosterCommands(program.command('roster').description("upload and edit a course's people"));
  addTeamCommands(program.command('teams').description('list teams and move students between them'));
}
