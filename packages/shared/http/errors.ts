import { STATUS_CODES } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { errorCode, errorMessage, Problem, unavailable } from '../problem.ts';

export const MAX_BODY_BYTES = 10_000_000;

/** Socket errors, and the SQLSTATE classes for a lost connection, exhausted resources and a server shutting down. */
const OUTAGE_CODE =
  /^(ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENOSPC|UND_ERR_\w+|(08|53|57)\w{3}|25P03)$/;
/** The pg driver gives these no code. */
const OUTAGE_MESSAGE =
  /^(Connection terminated|timeout exceeded when trying to connect|Client has encountered a connection error|connect ENOENT)/;

function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  const status = error instanceof Error && 'statusCode' in error ? Number(error.statusCode) : 500;
  if (status === 413) {
    return new Problem(413, 'too_large', 'A request may be 10 MB at most.', { limitBytes: MAX_BODY_BYTES });
  }
  if (status < 500) return new Problem(status, 'invalid_request', errorMessage(error));
  if (OUTAGE_CODE.test(errorCode(error) ?? '') || OUTAGE_MESSAGE.test(errorMessage(error))) {
    return unavailable('A part of Bursar is down or out of space. Try again in a moment.');
  }
  return new Problem(500, 'internal_error', "Bursar failed. Give your cluster's admin this request's id.");
}

export function sendProblem(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const { status, code, message: detail, facts } = asProblem(error);
  if (status >= 500) request.log[status === 503 ? 'warn' : 'error']({ err: error }, 'request failed');
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  if (status === 429 || status === 503) reply.header('retry-after', facts.retryAfterSeconds ?? 1);
  const document = { type: 'about:blank', title: STATUS_CODES[status], status, code, detail, requestId: request.id };
  void reply
    .code(status)
    .type('application/problem+json')
    .send(JSON.stringify({ ...document, ...facts }));
}
