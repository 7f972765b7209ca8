import { forecastOperations } from './forecasts.ts';
import { nodeOperations } from './nodes.ts';
import { reservationOperations } from './reservations.ts';

export const capacityOperations = { ...nodeOperations, ...reservationOperations, ...forecastOperations };
