import { isDeepStrictEqual } from 'node:util';
import type { SettingChange } from '#api/accounts/changes.ts';
import { distinct } from '#shared/collections.ts';

const isMapping = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The fields in which two documents differ, whatever the order of their keys. */
export function differences(before: unknown, after: unknown, path = ''): SettingChange[] {
  if (!isMapping(before) || !isMapping(after)) {
    return isDeepStrictEqual(before, after) ? [] : [{ path, from: before ?? null, to: after ?? null }];
  }
  const [from, to] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return distinct([...to.keys(), ...from.keys()]).flatMap((key) =>
    differences(from.get(key), to.get(key), path ? `${path}.${key}` : key),
  );
}

const shown = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

export const describeSettings = (changes: SettingChange[]): string[] =>
  changes.map(({ path, from, to }) => {
    if (from === null) return `+ ${path}: ${shown(to)}`;
    return to === null ? `- ${path}: ${shown(from)}` : `~ ${path}: ${shown(from)} -> ${shown(to)}`;
  });
