import type { siteOperations } from '#api/accounts/site.ts';
import type { Handlers } from '#shared/http/implement.ts';
import { write } from '../changes.ts';
import type { Parts } from '../tables.ts';
import { applySite, SITE_SUBJECT } from './apply.ts';
import { offerOf } from './offer.ts';
import { loadSite } from './store.ts';

export const siteHandlers = (parts: Parts, onApplied: () => void): Handlers<typeof siteOperations> => ({
  'GET /v1/site': async () => (await loadSite(parts.db)).document,

  'GET /v1/site/offer': async () => offerOf((await loadSite(parts.db)).document, new Date()),

  async 'PUT /v1/site'(call) {
    const { body, query, origin } = call;
    const written = await write(parts, call, async (trx, now) => ({
      answer: await applySite(trx, body, { origin, force: query.force ?? false, now }),
      subject: SITE_SUBJECT,
    }));
    onApplied();
    return written;
  },
});
