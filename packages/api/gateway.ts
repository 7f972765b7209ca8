import { CallerView } from './accounts/tokens.ts';
import { Metrics, monitoringOperations } from './monitoring.ts';
import { operations } from './operation.ts';

export const gatewayOperations = operations({
  ...monitoringOperations,
  'GET /metrics/{service}': {
    summary: 'The metrics of accounts, scheduler, storage or gateway',
    allow: ['monitor'],
    produces: 'text/plain',
    response: { 200: Metrics },
  },
  'GET /v1/me': {
    summary: 'Say who the caller is',
    allow: ['provisioner', 'spawner', 'monitor', 'user'],
    response: { 200: CallerView },
  },
});
export type GatewayApi = typeof gatewayOperations;
