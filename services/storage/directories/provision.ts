import { chmodSync, chownSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { StateChange } from '#api/events.ts';
import { areaRoot } from '#policy/layout.ts';
import { insertRows } from '#shared/db/rows.ts';
import { isRoot } from '#shared/settings.ts';
import type { Db, Directory } from '../tables.ts';

interface Wanted extends Directory {
  uid: number;
  gid: number;
  mode: number;
}

function* wantedBy({ site, people, courses }: StateChange, stateDir: string): Generator<Wanted> {
  const under = (area: Directory['area'], name: string): string => join(areaRoot(site.document, stateDir, area), name);
  for (const { id: ownerId, login, uid, gid, hostHome } of people) {
    if (uid === null || gid === null) continue;
    for (const area of hostHome === null ? (['home', 'scratch'] as const) : (['scratch'] as const)) {
      yield { area, ownerId, path: under(area, login), uid, gid, mode: 0o700 };
    }
  }
  for (const { id: ownerId, tag, gid } of courses) {
    yield { area: 'course', ownerId, path: under('course', tag), uid: 0, gid, mode: 0o2750 };
  }
}

/** Makes a directory unless something is already there, and says whether it did. */
function make({ path, uid, gid, mode }: Wanted): boolean {
  mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
  if (mkdirSync(path, { recursive: true, mode: 0o700 }) === undefined) return false;
  if (isRoot()) chownSync(path, uid, gid);
  chmodSync(path, mode);
  return true;
}

export async function provision(trx: Db, change: StateChange, stateDir: string): Promise<void> {
  const made = [...wantedBy(change, stateDir)].filter(make).map(({ area, ownerId, path }) => ({ area, ownerId, path }));
  await insertRows(trx, 'directory', made, { skipExisting: true });
}
