import type { Migrations } from '#shared/db/migrate.ts';

export type EngineTables = Record<never, never>;

export const engineMigrations: Migrations = {};
