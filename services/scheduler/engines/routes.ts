import { Gauge } from 'prom-client';
import { type engineOperations, MAX_DIFFERENCES_LISTED } from '#api/scheduler/engine.ts';
import type { Handlers } from '#shared/http/implement.ts';
import type { Context } from '../context.ts';
import type { Engine, SyncStatus } from './engine.ts';

const isInSync = (status: SyncStatus | undefined): boolean =>
  !status || (!status.isBehind && status.error === null && status.differences.length === 0);

function exportMetrics(engine: Engine): void {
  new Gauge({
    name: 'bursar_engine_in_sync',
    help: 'Whether the engine can be reached and matches the policy.',
    collect() {
      this.set(Number(isInSync(engine.syncStatus?.())));
    },
  });
  new Gauge({
    name: 'bursar_engine_last_sync_timestamp_seconds',
    help: 'When the engine was last compared with the policy. The local engine is never behind.',
    collect() {
      const status = engine.syncStatus?.();
      this.set((status ? (status.lastSyncAt?.getTime() ?? 0) : Date.now()) / 1000);
    },
  });
}

export function engineHandlers({ db, policies }: Context, engine: Engine): Handlers<typeof engineOperations> {
  exportMetrics(engine);
  return {
    async 'GET /v1/engine'() {
      const site = (await policies.latest(db))?.site;
      const status = engine.syncStatus?.();
      const { lastSyncAt = null, differences = [], error = null } = status ?? {};
      const inCharge = status ? 'slurm' : 'local';
      return {
        engine: inCharge,
        changingTo: site && site.engine !== inCharge ? site.engine : null,
        observeOnly: inCharge === 'slurm' && site?.document.slurm?.observeOnly === true,
        inSync: isInSync(status),
        lastSyncAt: lastSyncAt?.toISOString() ?? null,
        lastSyncAgeSeconds: lastSyncAt && Math.floor((Date.now() - lastSyncAt.getTime()) / 1000),
        error,
        differenceCount: differences.length,
        differences: differences.slice(0, MAX_DIFFERENCES_LISTED),
        findings: engine.findings(),
      };
    },
    'GET /internal/foreign-accounts': async () => ({ names: (await engine.foreignAccounts?.()) ?? [] }),
  };
}
