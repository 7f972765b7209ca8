import { setTimeout as delay } from 'node:timers/promises';
import type { SiteDocument } from '#policy/site.ts';
import type { BackendParts } from '#shared/backend.ts';
import { unlessBusy } from '#shared/db/locks.ts';
import { unavailable } from '#shared/problem.ts';
import type { Db, Tables } from './tables.ts';

export type Exclusively = <Result>(work: () => Promise<Result>) => Promise<Result>;

export interface Context extends Pick<BackendParts<Tables>, 'db' | 'serially' | 'log' | 'stateDir' | 'peer'> {
  /** Runs work that changes directories, on disk and in their table, with no other such work on any replica. */
  exclusively: Exclusively;
  /** Says that someone may have gone over a quota, or back under it. */
  standingsChanged(): void;
}

const LOCK_RETRY_MS = 50;

/** Unlike `serially` this spans several transactions, as a rename that is recorded before and after needs. */
export function directoryLock(db: Db): Exclusively {
  let last: Promise<unknown> = Promise.resolve();
  return <Result>(work: () => Promise<Result>) => {
    const result = last.then(async () => {
      let outcome: Result | undefined;
      const keepOutcome = async (): Promise<void> => {
        outcome = await work();
      };
      while (!(await unlessBusy(db, 'storage.directories', keepOutcome))) await delay(LOCK_RETRY_MS);
      return outcome as Result;
    });
    last = result.catch(() => {});
    return result;
  };
}

/** Undefined until the first event has come. */
export async function findSite(db: Db): Promise<SiteDocument | undefined> {
  return (await db.selectFrom('site').select('document').executeTakeFirst())?.document;
}

export async function loadSite(db: Db): Promise<SiteDocument> {
  const site = await findSite(db);
  if (!site) throw unavailable('Storage has not been told about the site yet. Try again shortly.');
  return site;
}
