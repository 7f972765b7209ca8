import { siteOperations } from '#api/accounts/site.ts';
import { tokenOperations } from '#api/accounts/tokens.ts';
import { type BackendParts, type RunningService, startBackend } from '#shared/backend.ts';
import { insertRows } from '#shared/db/rows.ts';
import { setting } from '#shared/settings.ts';
import { courseOperations } from './courses/first.ts';
import { courseHandlers } from './courses/routes.ts';
import { migrations } from './migrations.ts';
import { siteHandlers } from './site/routes.ts';
import type { Tables } from './tables.ts';
import { tokenHandlers } from './tokens/routes.ts';
import { registerAdminToken } from './tokens/store.ts';

export const start = (): Promise<RunningService> =>
  startBackend({
    name: 'accounts',
    migrations,
    operations: { ...siteOperations, ...tokenOperations, ...courseOperations },
    publishesTo: ['scheduler', 'storage'],
    async assemble(parts: BackendParts<Tables>) {
      const adminToken = setting('ADMIN_TOKEN');
      if (adminToken) await registerAdminToken(parts.db, adminToken);
      return {
        handlers: { ...siteHandlers(parts), ...courseHandlers(parts), ...tokenHandlers(parts) },
        events: {
          audit: (entry) => insertRows(parts.db, 'audit', [entry], { skipExisting: true }),
          notice: async ({ kind, key }, { log }) => log.info({ kind, key }, 'notice'),
        },
      };
    },
  });
