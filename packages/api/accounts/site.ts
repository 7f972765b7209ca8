import Type, { type Static } from 'typebox';
import { Closed, Instant, Nullable } from '#policy/fields.ts';
import { SiteDocument } from '#policy/site.ts';
import { dryRun, operations, reason } from '../operation.ts';
import { Diff, MAY_ANSWER_202, SettingChange } from './changes.ts';

export const SiteWritten = Type.Object({
  changed: Type.Boolean(),
  changes: Type.Array(SettingChange),
  movedEnds: Type.Array(Type.Object({ tag: Type.String(), from: Nullable(Instant), to: Nullable(Instant) })),
  diff: Diff,
});

export type SiteWritten = Static<typeof SiteWritten>;

const amount = Type.Optional(Type.Integer());

export const SiteOffer = Type.Object({
  name: Type.String(),
  timezone: Type.String(),
  mailDomains: Type.Array(Type.String()),
  hasDirectory: Type.Boolean({ description: 'Whether a course can follow an LDAP group.' }),
  jobTypes: Type.Array(
    Type.Object({
      name: Type.String(),
      pool: Type.String(),
      priority: Type.Enum(['interactive', 'batch']),
      maxRuntimeSeconds: Type.Integer(),
      perJob: Type.Object({ gpus: amount, cpus: amount, memoryBytes: amount, tmpBytes: amount, nodes: amount }),
      gpuModels: Type.Array(Type.String()),
    }),
  ),
  terms: Type.Array(Type.Object({ name: Type.String(), starts: Nullable(Type.String()), endsAt: Instant }), {
    description: 'Those that have not ended, the earliest first.',
  }),
});
export type SiteOffer = Static<typeof SiteOffer>;

export const siteOperations = operations({
  'GET /v1/site': { summary: 'Read the site file', allow: ['provisioner'], response: { 200: SiteDocument } },
  'GET /v1/site/offer': {
    summary: 'List the job types and terms that a course can ask for',
    allow: ['provisioner', 'spawner', 'user'],
    response: { 200: SiteOffer },
  },
  'PUT /v1/site': {
    summary: 'Replace the site file',
    description: `Running jobs are not touched. A changed term moves its courses' ends. ${MAY_ANSWER_202}`,
    allow: [],
    query: Closed({
      dryRun,
      reason,
      force: Type.Optional(Type.Boolean({ description: 'Also if it drops what a live course uses, or ends one.' })),
    }),
    body: SiteDocument,
    response: { 200: SiteWritten, 202: SiteWritten },
  },
});
