import type { Static, TSchema } from 'typebox';
import { fieldErrors } from '../documents/validate.ts';
import { invalid } from '../problem.ts';

const DEFAULT_LIMIT = 100;

export interface PageRequest<Key> {
  /** The sort key of the last item already seen. */
  after: Key | undefined;
  /** How many rows to ask for: one more than the page holds, which tells whether another follows. */
  fetch: number;
}

function readCursor<K extends TSchema>(cursor: string, Key: K): Static<K> {
  try {
    const key = JSON.parse(Buffer.from(cursor, 'base64url').toString());
    if (fieldErrors(Key, key).length === 0) return key;
  } catch {}
  throw invalid([{ path: 'cursor', message: "must be the previous page's next" }]);
}

/** Pages through rows by their sort key, which `Key` describes and `keyOf` reads. */
export async function paginate<K extends TSchema, Row>(
  { limit = DEFAULT_LIMIT, cursor }: { limit?: number; cursor?: string },
  Key: K,
  load: (page: PageRequest<Static<K>>) => Promise<Row[]>,
  keyOf: (row: Row) => Static<K>,
): Promise<{ items: Row[]; next: string | null }> {
  const rows = await load({ after: cursor ? readCursor(cursor, Key) : undefined, fetch: limit + 1 });
  const items = rows.slice(0, limit);
  const last = rows.length > limit ? items.at(-1) : undefined;
  return { items, next: last === undefined ? null : Buffer.from(JSON.stringify(keyOf(last))).toString('base64url') };
}
