import type { CourseWritten } from '#api/accounts/courses.ts';
import type { CourseDefinition } from '#policy/course.ts';
import { errorCode, errorMessage } from '#shared/problem.ts';
import { readDocument, type WriteOptions } from '../command.ts';
import type { Connection } from '../connection.ts';
import { errorDocument, exitCodeOf } from '../exit.ts';
import { progress, type Report } from '../print.ts';

export interface PruneOptions extends WriteOptions {
  prune?: boolean;
  force?: boolean;
}

/** Changes the live course with this tag, or creates it. An ended one is revived only when asked. */
async function apply(
  { call }: Connection,
  body: CourseDefinition,
  options: PruneOptions & { revive?: boolean },
): Promise<CourseWritten> {
  const { dryRun, reason, prune, force, revive } = options;
  const params = { tag: typeof body?.tag === 'string' && body.tag ? body.tag : '-' };
  const existing = await call('GET /v1/courses/{tag}', { params }).catch((error) => {
    if (errorCode(error) !== 'not_found') throw error;
  });
  return existing && (existing.state !== 'ended' || revive)
    ? call('PUT /v1/courses/{tag}', { params, body, query: { dryRun, reason, prune, force } })
    : call('POST /v1/courses', { body, query: { dryRun, reason } });
}

/** Applies each file. One that is refused does not keep the others from being applied. */
export async function applyCourses(connection: Connection, files: string[], options: PruneOptions): Promise<Report> {
  const results: object[] = [];
  const report: Report = { data: results, lines: [] };
  for (const [index, file] of files.entries()) {
    progress(`Applying ${file} (${index + 1} of ${files.length})`);
    try {
      const written = await apply(connection, await readDocument(file), options);
      results.push({ file, ...written });
      report.lines.push(`${written.tag} (${file})${written.diff.length > 0 ? ':' : ': no change.'}`);
      for (const line of written.diff) report.lines.push(`  ${line}`);
    } catch (error) {
      results.push({ file, error: errorDocument(error) });
      report.lines.push(`${file} was refused: ${errorMessage(error)}`);
      report.exitCode = exitCodeOf(error);
    }
  }
  return report;
}
