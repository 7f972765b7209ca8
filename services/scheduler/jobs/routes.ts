import { sql } from 'kysely';
import Type from 'typebox';
import type { JobView, jobOperations } from '#api/scheduler/jobs.ts';
import { batched } from '#shared/batched.ts';
import type { Caller } from '#shared/http/caller.ts';
import type { Handlers } from '#shared/http/implement.ts';
import { paginate } from '#shared/http/pages.ts';
import { forbidden, invalid, notFound } from '#shared/problem.ts';
import { isRefusal, refusalProblem } from '../admission/refusal.ts';
import type { Context } from '../context.ts';
import type { Engine } from '../engines/engine.ts';
import type { Db, Job } from '../tables.ts';
import { mayCancel, maySee, owns } from './access.ts';
import { cancelJobs } from './cancel.ts';
import { type SubmitRequest, submitJobs } from './submit.ts';
import { type OwnedJob, viewsOf } from './view.ts';

const Place = Type.Integer({ minimum: -1, maximum: Number.MAX_SAFE_INTEGER });
const task = sql<number>`coalesce(task, -1)`;

async function loadJob(db: Db, id: string, caller: Caller): Promise<Job & OwnedJob> {
  const job = await db
    .selectFrom('job')
    .innerJoin('person', 'person.id', 'job.personId')
    .selectAll('job')
    .select('login')
    .where('job.id', '=', id)
    .executeTakeFirst();
  if (!job) throw notFound(`There is no job ${id}.`);
  if (!maySee(caller, job)) throw forbidden('A spawner deals in interactive jobs only.');
  return job;
}

export function jobHandlers({ db, serially, policies }: Context, engine: Engine): Handlers<typeof jobOperations> {
  const submit = batched((requests: SubmitRequest[]) =>
    serially((trx) => submitJobs(trx, policies, requests, new Date())),
  );
  const show = async (job: OwnedJob, caller: Caller): Promise<JobView> =>
    (await viewsOf(db, [job], caller, engine))[0] as JobView;

  return {
    async 'POST /v1/jobs'({ body: submission, query: { dryRun = false }, caller, origin, reply }) {
      const login = submission.user?.toLowerCase() ?? caller.login;
      if (!login) throw invalid([{ path: 'user', message: 'is required' }]);
      if (!submission.command === !submission.script)
        throw invalid([{ path: 'command', message: 'or script is required, but not both' }]);
      if (caller.role === 'user' && login !== caller.login) throw forbidden('You can submit jobs only as yourself.');
      if (caller.role !== 'admin' && !engine.switchesUser) {
        throw forbidden(
          'This Bursar runs without root and cannot switch user, so it takes jobs from an admin token only.',
        );
      }
      const job = await submit({ login, submission, requestId: origin.requestId, isDryRun: dryRun });
      if (isRefusal(job)) throw refusalProblem(job);
      reply.code(dryRun ? 200 : 201);
      return show({ ...job, login }, caller);
    },

    async 'GET /v1/jobs'({ query, caller }) {
      let jobs = db.selectFrom('job').innerJoin('person', 'person.id', 'job.personId').selectAll('job').select('login');
      if (query.user) jobs = jobs.where('login', '=', query.user.toLowerCase());
      if (query.account) jobs = jobs.where('account', '=', query.account);
      if (query.state) jobs = jobs.where('state', 'in', query.state);
      if (caller.role === 'spawner') jobs = jobs.where('priority', '=', 'interactive');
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
      return { items: await viewsOf(db, items, caller, engine), next };
    },

    'GET /v1/jobs/{id}': async ({ params, caller }) => show(await loadJob(db, params.id, caller), caller),

    async 'DELETE /v1/jobs/{id}'({ params, caller, origin }) {
      await serially(async (trx) => {
        const job = await loadJob(trx, params.id, caller);
        if (!mayCancel(caller, job)) throw forbidden("Only a job's owner, the course's TAs and admins may cancel it.");
        await cancelJobs(
          trx,
          [{ job, reason: `Cancelled by ${origin.actor}${origin.reason ? `: ${origin.reason}` : '.'}` }],
          new Date(),
        );
      });
      return show(await loadJob(db, params.id, caller), caller);
    },

    async 'GET /v1/jobs/{id}/output'({ params, query, caller }) {
      const job = await loadJob(db, params.id, caller);
      if (!owns(caller, job)) throw forbidden("Only a job's owner and admins may read its output.");
      return job.runCount === 0 ? '' : engine.readOutput(job, query.offset ?? 0);
    },
  };
}
