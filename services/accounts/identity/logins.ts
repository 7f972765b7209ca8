import { LOGIN_PATTERN } from '#policy/fields.ts';

const LOGIN = new RegExp(`^${LOGIN_PATTERN}$`);
const PSEUDONYM = /^erased-\d+$/;

export const pseudonymOf = (personId: number): string => `erased-${personId}`;

export const isAddress = (entry: string): boolean => /^[^@\s<>,;"]{1,64}@[^@\s<>,;"]{1,253}$/.test(entry);

/** Unix tools take a number for a uid, so a login of digits alone would be someone else. */
export const isLogin = (entry: string): boolean => LOGIN.test(entry) && !/^\d+$/.test(entry) && !PSEUDONYM.test(entry);

/** The login that an address in one of the site's own domains stands for. */
export function loginInAddress(address: string, mailDomains: readonly string[] = []): string | undefined {
  const [name = '', domain] = address.split('@');
  return mailDomains.some((known) => known.toLowerCase() === domain) && isLogin(name) ? name : undefined;
}
