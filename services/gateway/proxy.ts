import { isDeepStrictEqual } from 'node:util';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Operation, Operations } from '#api/operation.ts';
import { sendJson } from '#shared/http/errors.ts';
import { type Identify, routeOf } from '#shared/http/implement.ts';
import { actingFor, takeTurn } from './fairness.ts';
import { relayAnswer, type Upstream } from './upstream.ts';

export interface ProxyOptions {
  operations: Operations;
  upstream: Upstream;
  identify: Identify;
  afterWrite?: () => void;
}

const RECHECK_MS = 250;
const MAX_BUNDLED_BYTES = 16_000;

/** A stream can outlast its token or its reader's place as a TA. Its client then has to ask again, and be judged again. */
function endWhenRightsChange(
  { caller }: FastifyRequest,
  reply: FastifyReply,
  identifyAgain: () => ReturnType<Identify>,
): void {
  // A MUNGE credential cannot be shown twice.
  if (!caller?.tokenId || reply.raw.closed) return;
  const timer = setInterval(async () => {
    try {
      if (isDeepStrictEqual(await identifyAgain(), caller)) return;
    } catch {}
    reply.raw.destroy();
  }, RECHECK_MS);
  reply.raw.once('close', () => clearInterval(timer));
}

/** Routes a service's public operations to it, once the caller is known and allowed. The service checks the rest. */
export function proxy(app: FastifyInstance, { operations, upstream, identify, afterWrite }: ProxyOptions): void {
  for (const [key, operation] of Object.entries<Operation>(operations)) {
    if (operation.allow === 'services') continue;
    const isWrite = !key.startsWith('GET ');
    const sendBundled = operation.bundled && upstream.bundling(key);
    app.route({
      ...routeOf(key),
      config: { operation },
      async onRequest(request, reply) {
        request.caller = await identify(request, operation);
        // Before the body is read, so that a student's waiting requests take no memory.
        if (request.caller?.login) await takeTurn(request.caller.login, request, reply);
      },
      async handler(request, reply) {
        if (request.caller?.role === 'spawner') await takeTurn(`for ${actingFor(request)}`, request, reply);
        reply.header('cache-control', 'no-store');
        const isSmall = !(request.body instanceof Buffer) || request.body.length <= MAX_BUNDLED_BYTES;
        if (sendBundled && isSmall) return sendJson(reply, await sendBundled(request));

        const answer = await upstream.send(request);
        if (isWrite && answer.statusCode < 300) afterWrite?.();
        if (operation.produces === 'text/event-stream')
          endWhenRightsChange(request, reply, () => identify(request, operation));
        return relayAnswer(answer, reply);
      },
    });
  }
}
