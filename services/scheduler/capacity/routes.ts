import type { capacityOperations } from '#api/scheduler/capacity.ts';
import type { Handlers } from '#shared/http/implement.ts';
import type { Context } from '../context.ts';
import type { Engine } from '../engines/engine.ts';

export const capacityHandlers = (_context: Context, _engine: Engine): Handlers<typeof capacityOperations> => ({});
