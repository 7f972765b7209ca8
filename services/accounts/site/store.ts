import type { SiteState } from '#policy/state.ts';
import { Problem } from '#shared/problem.ts';
import type { Db } from '../tables.ts';

export const findSite = (db: Db): Promise<SiteState | undefined> =>
  db.selectFrom('site').selectAll().executeTakeFirst();

export async function loadSite(db: Db): Promise<SiteState> {
  const site = await findSite(db);
  if (!site) throw new Problem(409, 'no_site', 'There is no site yet. Apply one with "bursar site apply FILE".');
  return site;
}
