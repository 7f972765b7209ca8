import { register } from 'prom-client';
import { type AccountsApi, accountsOperations } from '#api/accounts.ts';
import { gatewayOperations } from '#api/gateway.ts';
import { schedulerOperations } from '#api/scheduler.ts';
import { storageOperations } from '#api/storage.ts';
import type { RunningService } from '#shared/backend.ts';
import { createApp, listen } from '#shared/http/app.ts';
import { REQUEST_ID_HEADER } from '#shared/http/caller.ts';
import { implement } from '#shared/http/implement.ts';
import { peerClient } from '#shared/http/peers.ts';
import { createLogger } from '#shared/log.ts';
import { notFound, unavailable } from '#shared/problem.ts';
import { addressOf, type Backend, requiredSetting } from '#shared/settings.ts';
import { createCallers } from './callers.ts';
import { serveOpenApi } from './openapi.ts';
import { proxy } from './proxy.ts';
import { connectUpstream, type Upstream } from './upstream.ts';
import { serveWeb } from './web/serve.ts';

export async function start(): Promise<RunningService> {
  const secret = requiredSetting('SECRET');
  const connect = (service: Backend): Upstream => connectUpstream(service, addressOf(service), secret);
  const [accounts, scheduler, storage] = [connect('accounts'), connect('scheduler'), connect('storage')];
  const upstreams = new Map(Object.entries({ accounts, scheduler, storage }));
  const accountsApi = peerClient<AccountsApi>(addressOf('accounts'), secret);
  const { identify, forget } = createCallers(accountsApi);

  const app = createApp(createLogger('gateway'));
  app.addHook('onRequest', (request, reply, done) => {
    reply.header(REQUEST_ID_HEADER, request.id).header('x-content-type-options', 'nosniff');
    done();
  });
  await serveOpenApi(app);
  await serveWeb(app, { accounts: accountsApi, secret, identify, forget });

  implement(
    app,
    gatewayOperations,
    {
      'GET /v1/me': async ({ caller }) => caller,
      'GET /metrics': () => register.metrics(),
      async 'GET /metrics/{service}'({ params, reply }) {
        if (params.service === 'gateway') return register.metrics();
        const upstream = upstreams.get(params.service);
        if (!upstream) throw notFound('The services are accounts, scheduler, storage and gateway.');
        const { statusCode, body } = await upstream.send(reply.request, '/metrics');
        reply.code(statusCode);
        return body;
      },
    },
    identify,
  );
  proxy(app, { operations: accountsOperations, upstream: accounts, identify, afterWrite: forget });
  proxy(app, { operations: schedulerOperations, upstream: scheduler, identify });
  proxy(app, { operations: storageOperations, upstream: storage, identify });

  app.get('/readyz', async () => {
    const states = await Promise.all(
      [...upstreams].map(async ([name, each]) => ((await each.isReady()) ? [] : [name])),
    );
    if (states.flat().length > 0) throw unavailable(`Not ready: ${states.flat().join(', ')}.`);
    return { status: 'ready' };
  });
  await listen(app, 'gateway');

  return {
    async stop() {
      await app.close();
      await Promise.all([...upstreams.values()].map((upstream) => upstream.close()));
    },
  };
}
