import type { capacityOperations } from '#api/scheduler/capacity.ts';
import type { Handlers } from '#shared/http/implement.ts';
import type { Context } from '../context.ts';
import type { Engine } from '../engines/engine.ts';
import { forecastHandlers } from '../forecast/routes.ts';
import { nodeHandlers } from './nodes.ts';
import { reservationHandlers } from './reservations.ts';

export const capacityHandlers = (context: Context, engine: Engine): Handlers<typeof capacityOperations> => ({
  ...nodeHandlers(context, engine),
  ...reservationHandlers(context),
  ...forecastHandlers(context),
});
