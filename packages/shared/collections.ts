export function indexBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T> {
  const index = new Map<K, T>();
  for (const item of items) index.set(keyOf(item), item);
  return index;
}

export const byId = <T extends { id: unknown }>(items: Iterable<T>): Map<T['id'], T> => indexBy(items, ({ id }) => id);

export const distinct = <T>(items: Iterable<T>): T[] => [...new Set(items)];

export function sum<T>(items: Iterable<T>, amountOf: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += amountOf(item);
  return total;
}

/** Looks up what an invariant says is there. */
export function mustGet<K, V>(map: ReadonlyMap<K, V>, key: K): V {
  const value = map.get(key);
  if (value === undefined) throw new Error(`Expected an entry for ${String(key)}`);
  return value;
}
