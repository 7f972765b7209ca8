import { sql } from 'kysely';
import Type from 'typebox';
import type { JobView, jobOperations } from '#api/scheduler/jobs.ts';
import { ifGiven } from '#policy/fields.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { audit } from '#shared/events/outbox.ts';
import type { Caller } from '#shared/http/caller.ts';
import type { Handlers } from '#shared/http/implement.ts';
import { paginate } from '#shared/http/pages.ts';
import { forbidden, invalid, Problem } from '#shared/problem.ts';
import type { Context } from '../context.ts';
import type { Engine } from '../engines/engine.ts';
import type { Db } from '../tables.ts';
import { cancelledBy, drives, maySee, oversees, owns } from './access.ts';
import { readAsked } from './asked.ts';
import { cancelJobs } from './cancel.ts';
import { resizeJobs } from './change.ts';
import { filteredJobs } from './filters.ts';
import { renewLease } from './leases.ts';
import { jobNotFound, type OwnedJob, selectJobs, withId } from './store.ts';
import type { ChangeStreams } from './stream.ts';
import { submitHandler } from './submit-route.ts';
import { arrayView, loadTaskTallies, viewerOf } from './view.ts';

const Place = Type.Integer({ minimum: -1, maximum: Number.MAX_SAFE_INTEGER });
const task = sql<number>`coalesce(task, -1)`;

/** The job with this id. For an array's id, the task that stands for it: the first unfinished one, if there is any. */
async function loadJob(db: Db, id: string, caller: Caller): Promise<OwnedJob> {
  const job = await withId(selectJobs(db), id)
    .orderBy(sql`ended_at is not null`)
    .orderBy('task')
    .limit(1)
    .executeTakeFirst();
  if (!job) throw jobNotFound(id);
  if (maySee(caller, job)) return job;
  if (caller.role === 'spawner') throw forbidden('A spawner deals in interactive jobs only.');
  throw forbidden("A job that has ended is shown only to its owner, the course's TAs and admins.");
}

const loadUnfinished = (trx: Db, id: string): Promise<OwnedJob[]> =>
  withId(selectJobs(trx), id).where('endedAt', 'is', null).orderBy('task').execute();

export function jobHandlers(
  context: Context,
  engine: Engine,
  { streams, onLease }: { streams: ChangeStreams; onLease(): void },
): Handlers<typeof jobOperations> {
  const { db, serially, policies } = context;

  async function present(id: string, job: OwnedJob, caller: Caller): Promise<JobView> {
    const view = (await viewerOf(db, [job], caller, engine))(job);
    return job.id === id ? view : arrayView(job.number, view, await loadTaskTallies(db, job.number));
  }
  const show = async (id: string, caller: Caller): Promise<JobView> =>
    present(id, await loadJob(db, id, caller), caller);

  return {
    'POST /v1/jobs': submitHandler(context, engine, { show, onLease }),

    async 'GET /v1/jobs'({ query, caller }) {
      let jobs = await filteredJobs(db, query, caller);
      if (query.state) jobs = jobs.where(isAnyOf('state', query.state));
      // Saying so lets Postgres use the queue's small indexes, whatever the history's size.
      if (query.state?.every((state) => state === 'waiting' || state === 'running'))
        jobs = jobs.where('endedAt', 'is', null);
      const { items, next } = await paginate(
        query,
        Type.Tuple([Place, Place]),
        ({ after, fetch }) =>
          (after ? jobs.where(sql<boolean>`(number, ${task}) < (${after[0]}, ${after[1]}::bigint)`) : jobs)
            .orderBy('number', 'desc')
            .orderBy(task, 'desc')
            .limit(fetch)
            .execute(),
        (job): [number, number] => [job.number, job.task ?? -1],
      );
      return { items: items.map(await viewerOf(db, items, caller, engine)), next };
    },

    async 'GET /v1/jobs/changes'({ query, headers, caller, reply }) {
      reply.header('cache-control', 'no-store').header('x-accel-buffering', 'no');
      return streams.open(query, caller, ifGiven(headers['last-event-id'], Number) ?? query.after);
    },

    async 'GET /v1/jobs/{id}'({ params: { id }, caller }) {
      const job = await loadJob(db, id, caller);
      if (job.state === 'waiting' && drives(caller, job)) await renewLease(db, job.number, new Date());
      const view = await present(id, job, caller);
      if (!owns(caller, job)) return view;
      const program = db
        .selectFrom('submission')
        .select(['command', 'script', 'workdir'])
        .where('number', '=', job.number);
      return { ...view, ...(await program.executeTakeFirst()) };
    },

    async 'PATCH /v1/jobs/{id}'({ params: { id }, body, caller, origin }) {
      const { name, timeLimit, resources } = body;
      if (!name && !timeLimit && !resources)
        throw invalid([{ path: '', message: 'must give name, timeLimit or resources' }]);
      const asked = readAsked(body);
      await serially(async (trx) => {
        const job = await loadJob(trx, id, caller);
        if (!owns(caller, job)) throw forbidden("Only a job's owner and admins may change it.");
        const jobs = await loadUnfinished(trx, id);
        if (jobs.length === 0) throw new Problem(409, 'job_ended', `Job ${id} has ended, so it cannot be changed.`);
        if (timeLimit || resources) await resizeJobs(trx, policies, jobs, asked, new Date());
        const ids = jobs.map((each) => each.id);
        if (name) await trx.updateTable('job').set({ name }).where(isAnyOf('id', ids)).execute();
        const details = { timeLimit, resources, isRenamed: name !== undefined };
        await audit(trx, origin, { action: 'job.change', subject: id, courseId: job.courseId, details });
      });
      return show(id, caller);
    },

    async 'DELETE /v1/jobs/{id}'({ params: { id }, caller, origin }) {
      await serially(async (trx) => {
        const job = await loadJob(trx, id, caller);
        if (!oversees(caller, job)) throw forbidden("Only a job's owner, the course's TAs and admins may cancel it.");
        const jobs = (await loadUnfinished(trx, id)).filter(({ stopRequest }) => stopRequest !== 'cancelled');
        if (jobs.length === 0) return;
        const reason = cancelledBy(caller, job, origin.reason);
        await cancelJobs(
          trx,
          jobs.map((each) => ({ job: each, reason })),
          new Date(),
        );
        await audit(trx, origin, { action: 'job.cancel', subject: id, courseId: job.courseId });
      });
      return show(id, caller);
    },

    async 'GET /v1/jobs/{id}/output'({ params: { id }, query, caller }) {
      const job = await loadJob(db, id, caller);
      if (!owns(caller, job)) throw forbidden("Only a job's owner and admins may read its output.");
      if (job.id !== id)
        throw invalid([{ path: 'id', message: `names an array; each task has its own output, as ${job.id} has` }]);
      return job.runCount === 0 ? '' : engine.readOutput(job, query);
    },
  };
}
