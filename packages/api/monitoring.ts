import Type from 'typebox';
import { operations } from './operation.ts';

export const Metrics = Type.String({ description: 'The Prometheus text format.' });

/** Every service has these. */
export const monitoringOperations = operations({
  'GET /metrics': {
    summary: "The service's own metrics",
    allow: ['monitor'],
    produces: 'text/plain',
    response: { 200: Metrics },
  },
});
