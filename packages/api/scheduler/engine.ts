import Type from 'typebox';
import { Finding } from '../finding.ts';
import { operations } from '../operation.ts';

export const engineOperations = operations({
  'GET /v1/engine': {
    summary: 'Say what the engine enforces',
    allow: ['monitor'],
    response: { 200: Type.Object({ findings: Type.Array(Finding) }) },
  },
});
