import { storageOperations } from '#api/storage.ts';
import { type BackendParts, type RunningService, startBackend } from '#shared/backend.ts';
import { storeState } from '#shared/db/state-tables.ts';
import { provision } from './directories/provision.ts';
import { migrations } from './migrations.ts';
import type { Tables } from './tables.ts';
import { usageHandlers } from './usage/routes.ts';

export const start = (): Promise<RunningService> =>
  startBackend({
    name: 'storage',
    migrations,
    operations: { 'GET /v1/users/{login}/storage': storageOperations['GET /v1/users/{login}/storage'] },
    publishesTo: ['accounts', 'scheduler'],
    assemble: async ({ db, serially, stateDir }: BackendParts<Tables>) => ({
      handlers: usageHandlers(db),
      events: {
        state: (change) =>
          serially(async (trx) => {
            await storeState(trx, change);
            await provision(trx, change, stateDir);
          }),
      },
    }),
  });
