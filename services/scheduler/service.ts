import { schedulerOperations } from '#api/scheduler.ts';
import { type BackendParts, type RunningService, startBackend } from '#shared/backend.ts';
import { upsertRows } from '#shared/db/rows.ts';
import { budgetHandlers } from './admission/routes.ts';
import { capacityHandlers } from './capacity/routes.ts';
import type { Context } from './context.ts';
import { engineHandlers } from './engines/routes.ts';
import { startEngine } from './engines/start.ts';
import { internalHandlers } from './jobs/internal-routes.ts';
import { jobHandlers } from './jobs/routes.ts';
import { migrations } from './migrations.ts';
import { PolicyCache } from './policy.ts';
import { applyState } from './state.ts';
import type { Tables } from './tables.ts';

export const start = (): Promise<RunningService> =>
  startBackend({
    name: 'scheduler',
    migrations,
    operations: schedulerOperations,
    publishesTo: ['accounts'],
    async assemble(parts: BackendParts<Tables>) {
      const context: Context = { ...parts, policies: new PolicyCache() };
      const engine = await startEngine(context);
      return {
        handlers: {
          ...budgetHandlers(context),
          ...jobHandlers(context, engine),
          ...internalHandlers(context),
          ...capacityHandlers(context, engine),
          ...engineHandlers(context, engine),
        },
        events: {
          async state(change) {
            await context.serially((trx) => applyState(trx, change));
            engine.wake();
          },
          quota: (standings) =>
            upsertRows(context.db, 'quotaStanding', standings, { key: ['personId'], ifNewer: true }),
        },
        running: [engine],
      };
    },
  });
