import type { siteOperations } from '#api/accounts/site.ts';
import { checkSite } from '#policy/site/check.ts';
import type { BackendParts } from '#shared/backend.ts';
import type { Handlers } from '#shared/http/implement.ts';
import { invalid } from '#shared/problem.ts';
import { commitChange, DELIVERY_WAIT_MS } from '../changes.ts';
import { dispenser, takeNumber } from '../counters.ts';
import { allocateUnixIds } from '../identity/unix-ids.ts';
import type { Tables } from '../tables.ts';
import { offerOf } from './offer.ts';
import { findSite, loadSite } from './store.ts';

export const siteHandlers = ({ db, serially, relay }: BackendParts<Tables>): Handlers<typeof siteOperations> => ({
  'GET /v1/site': async () => (await loadSite(db)).document,

  'GET /v1/site/offer': async () => offerOf((await loadSite(db)).document, new Date()),

  async 'PUT /v1/site'({ body: document, query, origin, reply }) {
    const errors = checkSite(document);
    if (errors.length > 0) throw invalid(errors);
    const changed = await serially(async (trx) => {
      const before = await findSite(trx);
      if (JSON.stringify(before?.document) === JSON.stringify(document)) return false;
      if (query.dryRun) return true;
      const loginGid = before?.loginGid ?? dispenser(await allocateUnixIds(trx, document, 1))();
      const site = { id: 1, version: await takeNumber(trx, 'version'), document, loginGid };
      const deed = { action: 'site.apply', subject: document.name };
      await commitChange(trx, { site, siteChanged: true }, { origin, subject: 'site', deed });
      return true;
    });
    if (!query.dryRun && !(await relay.delivered('site', DELIVERY_WAIT_MS))) reply.code(202);
    return { changed, changes: [], movedEnds: [], diff: [] };
  },
});
