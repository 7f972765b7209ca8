import type { Command } from 'commander';
import type { CourseView } from '#api/accounts/courses.ts';
import { callsApi, readDocument, type WriteOptions, writing } from '../command.ts';
import { allOf } from '../connection.ts';
import { type Columns, listing, oneRow, type Report, when } from '../print.ts';
import { applyCourses, type PruneOptions } from './apply.ts';

export const pruning = (command: Command): Command =>
  writing(command)
    .option('--prune', 'also remove the students who are not listed')
    .option('--force', 'prune even if a row was not understood or over a third of the class would go');

export const diffReport = (written: { diff: string[] }): Report => ({
  data: written,
  lines: written.diff.length > 0 ? written.diff : ['No change.'],
});

const COURSE_COLUMNS: Columns<CourseView> = {
  Tag: ({ tag }) => tag,
  Name: ({ name }) => name,
  State: ({ state }) => state,
  Students: ({ studentCount }) => studentCount,
  Ends: ({ endsAt }) => when(endsAt, 'never'),
  Accounts: ({ accounts }) => accounts.join(', '),
};

const STATE_CHANGES = [
  ['suspend', 'cancel its jobs, and accept none until it is resumed', 'PUT /v1/courses/{tag}/suspension'],
  ['resume', 'lift a suspension', 'DELETE /v1/courses/{tag}/suspension'],
  ['end', 'end it now', 'DELETE /v1/courses/{tag}'],
] as const;

export function addCourseCommands(program: Command): void {
  const course = program.command('course').description('create, change, list and export courses');
  callsApi(
    pruning(course.command('apply <file...>').description('create or change courses from their definitions')).option(
      '--revive',
      'bring back an ended course with its people and balances, rather than use its tag afresh',
    ),
    (connection, files: string[], options: PruneOptions) => applyCourses(connection, files, options),
  );
  callsApi(course.command('list').description('list courses'), async ({ call }) =>
    listing(await allOf((query) => call('GET /v1/courses', { query })), COURSE_COLUMNS),
  );
  callsApi(
    course.command('export <tag>').description('print a definition that can be applied again'),
    async ({ call }, tag: string) => {
      const definition = await call('GET /v1/courses/{tag}/definition', { params: { tag } });
      const { yamlLines } = await import('./yaml.ts');
      return { data: definition, lines: yamlLines(definition) };
    },
  );
  for (const [verb, description, key] of STATE_CHANGES) {
    callsApi(
      writing(course.command(`${verb} <tag>`).description(description)),
      async ({ call }, tag: string, { dryRun, reason }: WriteOptions) => {
        const changed = await call(key, { params: { tag }, query: { dryRun, reason } });
        return oneRow(changed, COURSE_COLUMNS);
      },
    );
  }

  const site = program.command('site').description('change the running site');
  callsApi(
    writing(site.command('apply <file>').description('replace the site file')).option(
      '--force',
      'also if it drops what a live course uses',
    ),
    async ({ call }, file: string, { dryRun, reason, force }: PruneOptions) =>
      diffReport(await call('PUT /v1/site', { body: await readDocument(file), query: { dryRun, reason, force } })),
  );
}
