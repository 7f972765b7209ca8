import Type from 'typebox';
import { SiteDocument } from '#policy/site.ts';
import { dryRun, operations, reason } from '../operation.ts';

const SiteWritten = Type.Object({ changed: Type.Boolean() });

export const siteOperations = operations({
  'GET /v1/site': { summary: 'Read the site file', allow: ['provisioner'], response: { 200: SiteDocument } },
  'PUT /v1/site': {
    summary: 'Replace the site file',
    description:
      'Running jobs are not touched. 202 means that the change is stored but has not reached every service yet.',
    allow: [],
    query: Type.Object({ dryRun, reason }, { additionalProperties: false }),
    body: SiteDocument,
    response: { 200: SiteWritten, 202: SiteWritten },
  },
});
