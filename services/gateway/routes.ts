import { register } from 'prom-client';
import type { gatewayOperations } from '#api/gateway.ts';
import type { OutboxApi } from '#api/outbox.ts';
import type { Client } from '#api/request.ts';
import type { Handlers } from '#shared/http/implement.ts';
import { notFound } from '#shared/problem.ts';
import type { Upstream } from './upstream.ts';

export interface Behind {
  upstream: Upstream;
  outbox: Client<OutboxApi>;
}

/** The gateway's own operations: those that are about the services rather than for one of them. */
export function gatewayHandlers(services: ReadonlyMap<string, Behind>): Handlers<typeof gatewayOperations> {
  function serviceNamed(name: string): Behind {
    const service = services.get(name);
    if (!service) throw notFound(`The services behind the gateway are ${[...services.keys()].join(', ')}.`);
    return service;
  }

  return {
    'GET /v1/me': async ({ caller }) => caller,
    'GET /metrics': () => register.metrics(),
    async 'GET /metrics/{service}'({ params, reply }) {
      if (params.service === 'gateway') return register.metrics();
      const { statusCode, body } = await serviceNamed(params.service).upstream.send(reply.request, '/metrics');
      reply.code(statusCode);
      return body;
    },
    async 'GET /v1/events'() {
      const lists = await Promise.all([...services.values()].map(({ outbox }) => outbox('GET /internal/events')));
      return { items: lists.flat(), next: null };
    },
    'POST /v1/events/{source}/{id}/retry': ({ params: { source, id } }) =>
      serviceNamed(source).outbox('POST /internal/events/{id}/retry', { params: { id } }),
  };
}
