import type { engineOperations } from '#api/scheduler/engine.ts';
import type { Handlers } from '#shared/http/implement.ts';
import type { Context } from '../context.ts';
import type { Engine } from './engine.ts';

export const engineHandlers = (_context: Context, engine: Engine): Handlers<typeof engineOperations> => ({
  'GET /v1/engine': async () => ({ findings: engine.findings() }),
});
