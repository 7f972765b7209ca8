import { CallerView } from './accounts/tokens.ts';
import { Metrics, monitoringOperations } from './monitoring.ts';
import { NoContent, operations, Page } from './operation.ts';
import { UndeliveredEvent } from './outbox.ts';

export const gatewayOperations = operations({
  ...monitoringOperations,
  'GET /metrics/{service}': {
    summary: 'The metrics of accounts, scheduler, storage or gateway',
    allow: ['monitor'],
    produces: 'text/plain',
    response: { 200: Metrics },
  },
  'GET /v1/events': {
    summary: 'List events that are on their way between services',
    description:
      'Normally empty. Each service lists up to 300, failed ones first. Failed ones are retried every 30 seconds.',
    allow: [],
    response: { 200: Page(UndeliveredEvent) },
  },
  'POST /v1/events/{source}/{id}/retry': {
    summary: 'Retry a failed event now',
    allow: [],
    response: { 204: NoContent },
  },
  'GET /v1/me': {
    summary: 'Say who the caller is',
    allow: ['provisioner', 'spawner', 'monitor', 'node', 'user'],
    response: { 200: CallerView },
  },
});
export type GatewayApi = typeof gatewayOperations;
