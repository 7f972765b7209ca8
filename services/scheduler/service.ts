import { schedulerOperations } from '#api/scheduler.ts';
import { type BackendParts, type RunningService, startBackend } from '#shared/backend.ts';
import { upsertRows } from '#shared/db/rows.ts';
import { startLoop } from '#shared/loop.ts';
import { budgetHandlers } from './admission/routes.ts';
import { capacityHandlers } from './capacity/routes.ts';
import type { Context } from './context.ts';
import { engineHandlers } from './engines/routes.ts';
import { startEngine } from './engines/start.ts';
import { startEndingAccess } from './jobs/endings.ts';
import { internalHandlers } from './jobs/internal-routes.ts';
import { startDroppingUnpolled } from './jobs/leases.ts';
import { jobHandlers } from './jobs/routes.ts';
import { ChangeStreams } from './jobs/stream.ts';
import { ledgerHandlers } from './ledger/routes.ts';
import { usageHandlers } from './ledger/usage-routes.ts';
import { exportMetrics } from './metrics.ts';
import { migrations } from './migrations.ts';
import { PolicyCache } from './policy.ts';
import { forgetOldReceipts } from './receipts.ts';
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
      const endings = await startEndingAccess(context);
      const leases = await startDroppingUnpolled(context);
      const engine = await startEngine(context);
      const streams = new ChangeStreams(context, engine);
      const receipts = startLoop({ name: 'receipts', everyMs: 3_600_000, log: parts.log }, () =>
        forgetOldReceipts(parts.db),
      );
      exportMetrics(context);
      return {
        handlers: {
          ...budgetHandlers(context),
          ...jobHandlers(context, engine, { streams, onLease: leases.wake }),
          ...ledgerHandlers(context),
          ...usageHandlers(context),
          ...internalHandlers(context),
          ...capacityHandlers(context, engine),
          ...engineHandlers(context, engine),
        },
        events: {
          async state(change) {
            await context.serially((trx) => applyState(trx, context.policies, change, new Date()));
            endings.wake();
            engine.wake();
          },
          quota: (standings) =>
            upsertRows(context.db, 'quotaStanding', standings, { key: ['personId'], ifNewer: true }),
        },
        running: [streams, endings, leases, receipts, engine],
      };
    },
  });
