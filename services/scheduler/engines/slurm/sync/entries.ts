import { ifGiven } from '#policy/fields.ts';

/** Settings by Slurm's own keys, each written in one fixed way so that they can be compared. `''` is not set. */
export type Settings = Record<string, string>;

/** One thing in Slurm, as it is or as it should be. A member is named `LOGIN@ACCOUNT`. */
export interface Entry {
  kind: 'qos' | 'account' | 'member' | 'reservation' | 'node';
  name: string;
  settings: Settings;
}

export const memberName = (login: string, account: string): string => `${login}@${account}`;

export function memberOf(name: string): { login: string; account: string } {
  const [login = '', account = ''] = name.split('@');
  return { login, account };
}

export const writeList = (items: Iterable<string>): string => [...new Set(items)].filter(Boolean).sort().join(',');

export const writeCount = (count: number | undefined): string => ifGiven(count, String) ?? '';
