function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** The same text for two values that differ only in the order of their keys. */
export const sortedJson = (value: unknown): string => JSON.stringify(value, withSortedKeys);
