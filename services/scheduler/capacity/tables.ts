import type { Migrations } from '#shared/db/migrate.ts';

export type CapacityTables = Record<never, never>;

export const capacityMigrations: Migrations = {};
