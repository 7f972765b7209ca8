import type { FastifyReply, FastifyRequest } from 'fastify';
import { paramsOf } from '#shared/http/call.ts';
import { Problem } from '#shared/problem.ts';
import { Turns } from './turns.ts';

const requests = new Turns({ atOnce: 8, waiting: 256 });
/** A stream keeps its turn for as long as it is open, so streams are counted apart. */
const streams = new Turns({ atOnce: 16, waiting: 0 });

export const tooManyRequests = (): Problem =>
  new Problem(429, 'too_many_requests', 'You have too many requests under way. Wait for their answers first.');

function userInBody(body: unknown): unknown {
  try {
    return body instanceof Buffer ? JSON.parse(body.toString()).user : undefined;
  } catch {
    return undefined;
  }
}

/** Whom a spawner is acting for, so that a class that shares its token does not share one queue. */
export function actingFor(request: FastifyRequest): string {
  const { login, id } = paramsOf(request);
  const user = login ?? (request.query as { user?: unknown }).user ?? userInBody(request.body);
  return typeof user === 'string' ? user.toLowerCase() : `job ${id}`;
}

/** Waits for one of a person's turns, and keeps it until the answer is sent or the client has gone. */
export async function takeTurn(person: string, request: FastifyRequest, reply: FastifyReply): Promise<void> {
  const isStream = request.routeOptions.config.operation?.produces === 'text/event-stream';
  const turn = (isStream ? streams : requests).take(person);
  if (!turn) throw tooManyRequests();
  const giveBack = await turn;
  if (reply.raw.closed) {
    giveBack();
    throw new Problem(408, 'request_timeout', 'The client went away while waiting for its turn.');
  }
  reply.raw.once('close', giveBack);
}
