import type { AccountsApi } from './accounts.ts';
import type { GatewayApi } from './gateway.ts';
import type { SchedulerApi } from './scheduler.ts';
import type { StorageApi } from './storage.ts';
import type { WebApi } from './web.ts';

/** Every operation, for a typed client. */
export type Api = AccountsApi & SchedulerApi & StorageApi & GatewayApi & WebApi;
