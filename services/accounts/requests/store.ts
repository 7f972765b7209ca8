import { isDeepStrictEqual } from 'node:util';
import type { Caller, Origin } from '#shared/http/caller.ts';
import { forbidden, notFound, Problem } from '#shared/problem.ts';
import { recordDeed } from '../changes.ts';
import { requestDecided, requestToReview } from '../mail/letters.ts';
import { queueMail, queueMailToPeople } from '../mail/queue.ts';
import { loadSite } from '../site/store.ts';
import type { CourseRequest, Db } from '../tables.ts';

const MAX_PENDING = 10;
const VERBS = { approved: 'approve', declined: 'decline', withdrawn: 'withdraw' };

/** Another person's request is not found. */
export async function loadRequest(db: Db, id: string, { login }: Caller): Promise<CourseRequest> {
  const number = /^\d{1,9}$/.test(id) ? Number(id) : 0;
  const request = await db.selectFrom('request').selectAll().where('id', '=', number).executeTakeFirst();
  if (!request || (login !== null && request.requester !== login)) throw notFound(`There is no request ${id}.`);
  return request;
}

/** Files a request by the origin's actor and tells the admins. One that is already waiting is not filed again. */
export async function openRequest(
  trx: Db,
  { definition, courseId }: Pick<CourseRequest, 'definition' | 'courseId'>,
  origin: Origin,
): Promise<{ request: CourseRequest; isNew: boolean }> {
  const { actor: requester, reason } = origin;
  const person = await trx.selectFrom('person').select('suspended').where('login', '=', requester).executeTakeFirst();
  if (person?.suspended) throw forbidden("You are suspended. Ask your cluster's admin.");
  const pending = await trx
    .selectFrom('request')
    .selectAll()
    .where('requester', '=', requester)
    .where('state', '=', 'pending')
    .execute();
  const same = pending.find((each) => isDeepStrictEqual(each.definition, definition));
  if (same) return { request: same, isNew: false };
  if (pending.length >= MAX_PENDING) {
    throw new Problem(409, 'too_many_requests', `You have ${MAX_PENDING} requests waiting. Withdraw one first.`, {
      limit: MAX_PENDING,
    });
  }

  const { tag, name } = definition;
  const request = await trx
    .insertInto('request')
    .values({ tag, name, courseId, definition, state: 'pending', requester, reason, createdAt: new Date() })
    .returningAll()
    .executeTakeFirstOrThrow();
  await recordDeed(trx, origin, { action: 'request.send', subject: tag, courseId, details: { request: request.id } });
  const { document } = await loadSite(trx);
  const wording = requestToReview(document, request);
  await queueMail(
    trx,
    (document.mail?.admins ?? []).map((to, index) => ({ key: `review:${request.id}:${index}`, to, ...wording })),
  );
  return { request, isNew: true };
}

export async function closeRequest(
  trx: Db,
  request: CourseRequest,
  state: keyof typeof VERBS,
  origin: Origin,
): Promise<CourseRequest> {
  const { id, tag, name, definition, courseId, requester } = request;
  if (request.state !== 'pending')
    throw new Problem(409, 'request_closed', `Request ${id} was ${request.state} already.`);
  const decision = { state, decidedAt: new Date(), decidedBy: origin.actor, decisionReason: origin.reason };
  await trx
    .updateTable('request')
    .set({ tag, name, definition, ...decision })
    .where('id', '=', id)
    .execute();
  await recordDeed(trx, origin, {
    action: `request.${VERBS[state]}`,
    subject: tag,
    courseId,
    details: { request: id },
  });
  const closed = { ...request, ...decision };
  if (state !== 'withdrawn') {
    const { document } = await loadSite(trx);
    await queueMailToPeople(trx, document, [
      { key: `decided:${id}`, login: requester, ...requestDecided(document, closed) },
    ]);
  }
  return closed;
}
