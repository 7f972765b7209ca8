import type { FastifyReply, FastifyRequest } from 'fastify';
import { type Dispatcher, Pool } from 'undici';
import { CALLER_HEADER, REQUEST_ID_HEADER, signCaller } from '#shared/http/caller.ts';
import { unavailable } from '#shared/problem.ts';
import type { Backend } from '#shared/settings.ts';

const ANSWER_TIMEOUT_MS = 60_000;
const READY_TIMEOUT_MS = 2000;
const REQUEST_HEADERS = ['content-type', 'accept', 'idempotency-key', 'last-event-id'];
const RESPONSE_HEADERS = ['content-type', 'content-disposition', 'retry-after', 'location'];

/** One service behind the gateway. */
export interface Upstream {
  /** Sends the request on with its caller signed, to `path` if that is given. */
  send(request: FastifyRequest, path?: string): Promise<Dispatcher.ResponseData>;
  isReady(): Promise<boolean>;
  close(): Promise<void>;
}

export function connectUpstream(service: Backend, address: string, secret: string): Upstream {
  // Streams of job changes may be silent for long, so only the wait for an answer's head is limited.
  const timeouts = { headersTimeout: ANSWER_TIMEOUT_MS, bodyTimeout: 0 };
  const pool = address.startsWith('/')
    ? new Pool(`http://${service}`, { ...timeouts, connect: { socketPath: address } })
    : new Pool(address, timeouts);

  return {
    async send({ method, url, headers: given, body, caller, id, log }, path = url) {
      const headers: Record<string, string | string[]> = {
        [CALLER_HEADER]: signCaller(secret, caller),
        [REQUEST_ID_HEADER]: id,
      };
      for (const name of REQUEST_HEADERS) if (given[name] !== undefined) headers[name] = given[name];
      try {
        return await pool.request({ method, path, headers, body: body instanceof Uint8Array ? body : null });
      } catch (error) {
        log.warn({ err: error, upstream: service }, 'service did not answer');
        throw unavailable(`Bursar's ${service} service did not answer. Try again in a moment.`);
      }
    },
    async isReady() {
      const answer = await pool
        .request({ method: 'GET', path: '/readyz', headersTimeout: READY_TIMEOUT_MS })
        .catch(() => {});
      await answer?.body.dump();
      return answer?.statusCode === 200;
    },
    close: () => pool.destroy(),
  };
}

/** Answers the client with a service's answer. */
export async function relayAnswer(
  { statusCode, headers, body }: Dispatcher.ResponseData,
  reply: FastifyReply,
): Promise<FastifyReply> {
  reply.code(statusCode);
  for (const name of RESPONSE_HEADERS) if (headers[name] !== undefined) reply.header(name, headers[name]);
  // An answer of known length is small, and cheaper to pass on whole than as a stream.
  return reply.send(headers['transfer-encoding'] === undefined ? Buffer.from(await body.arrayBuffer()) : body);
}
