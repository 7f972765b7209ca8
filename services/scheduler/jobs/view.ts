import type { JobView } from '#api/scheduler/jobs.ts';
import { groupBy } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import type { Caller } from '#shared/http/caller.ts';
import type { Engine } from '../engines/engine.ts';
import type { Db, NewJob, Run } from '../tables.ts';
import { owns } from './access.ts';

export type OwnedJob = NewJob & { login: string };

function viewOf(job: OwnedJob, runs: Run[], caller: Caller, engine: Engine): JobView {
  const wait = job.state === 'waiting' ? engine.waitOf(job.id) : undefined;
  const isTrusted = owns(caller, job) || caller.role === 'spawner';
  return {
    ...job,
    user: job.login,
    name: isTrusted ? job.name : null,
    reason: wait?.reason ?? job.reason,
    submittedAt: job.submittedAt.toISOString(),
    endedAt: job.endedAt?.toISOString() ?? null,
    queuePosition: wait?.position ?? null,
    expectedStartAt: wait?.expectedStartMs ? new Date(wait.expectedStartMs).toISOString() : null,
    endpoint: isTrusted ? (job.run?.endpoint ?? null) : null,
    runs: runs.map((run) => ({
      ...run,
      startedAt: run.startedAt.toISOString(),
      endedAt: run.endedAt?.toISOString() ?? null,
    })),
  };
}

export async function viewsOf(db: Db, jobs: OwnedJob[], caller: Caller, engine: Engine): Promise<JobView[]> {
  const ids = jobs.filter(({ runCount }) => runCount > 0).map(({ id }) => id);
  const rows =
    ids.length > 0
      ? await db.selectFrom('run').selectAll().where(isAnyOf('jobId', ids)).orderBy('number').execute()
      : [];
  const runs = groupBy(rows, ({ jobId }) => jobId);
  return jobs.map((job) => viewOf(job, runs.get(job.id) ?? [], caller, engine));
}
