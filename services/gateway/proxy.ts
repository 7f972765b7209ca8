import type { FastifyInstance } from 'fastify';
import type { Operation, Operations } from '#api/operation.ts';
import { type Identify, routeOf } from '#shared/http/implement.ts';
import { actingFor, takeTurn } from './fairness.ts';
import { relayAnswer, type Upstream } from './upstream.ts';

export interface ProxyOptions {
  operations: Operations;
  upstream: Upstream;
  identify: Identify;
  afterWrite?: () => void;
}

/** Routes a service's public operations to it, once the caller is known and allowed. The service checks the rest. */
export function proxy(app: FastifyInstance, { operations, upstream, identify, afterWrite }: ProxyOptions): void {
  for (const [key, operation] of Object.entries<Operation>(operations)) {
    if (operation.allow === 'services') continue;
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
        const answer = await upstream.send(request);
        if (request.method !== 'GET' && answer.statusCode < 300) afterWrite?.();
        return relayAnswer(answer, reply);
      },
    });
  }
}
