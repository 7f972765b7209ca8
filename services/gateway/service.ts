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
import { unavailable } from '#shared/problem.ts';
import { addressOf, type Backend, requiredSetting, tlsSettings } from '#shared/settings.ts';
import { createCallers } from './callers.ts';
import { serveOpenApi } from './openapi.ts';
import { proxy } from './proxy.ts';
import { type Behind, gatewayHandlers } from './routes.ts';
import { connectUpstream } from './upstream.ts';
import { serveWeb } from './web/serve.ts';

export async function start(): Promise<RunningService> {
  const secret = requiredSetting('SECRET');
  const connect = (service: Backend): Behind => ({
    upstream: connectUpstream(service, addressOf(service), secret),
    outbox: peerClient(addressOf(service), secret),
  });
  const [accounts, scheduler, storage] = [connect('accounts'), connect('scheduler'), connect('storage')];
  const services = new Map(Object.entries({ accounts, scheduler, storage }));
  const accountsApi = peerClient<AccountsApi>(addressOf('accounts'), secret);
  const { identify, forget } = createCallers(accountsApi);

  const app = createApp(createLogger('gateway'), tlsSettings());
  app.addHook('onRequest', (request, reply, done) => {
    reply.header(REQUEST_ID_HEADER, request.id).header('x-content-type-options', 'nosniff');
    done();
  });
  await serveOpenApi(app);
  await serveWeb(app, { accounts: accountsApi, secret, identify, forget });

  implement(app, gatewayOperations, gatewayHandlers(services), identify);
  proxy(app, { operations: accountsOperations, upstream: accounts.upstream, identify, afterWrite: forget });
  proxy(app, { operations: schedulerOperations, upstream: scheduler.upstream, identify });
  proxy(app, { operations: storageOperations, upstream: storage.upstream, identify });

  app.get('/readyz', async () => {
    const states = await Promise.all(
      [...services].map(async ([name, { upstream }]) => ((await upstream.isReady()) ? [] : name)),
    );
    const unready = states.flat();
    if (unready.length > 0) throw unavailable(`Not ready: ${unready.join(', ')}.`);
    return { status: 'ready' };
  });
  await listen(app, 'gateway');

  return {
    async stop() {
      await app.close();
      await Promise.all([...services.values()].map(({ upstream }) => upstream.close()));
    },
  };
}
