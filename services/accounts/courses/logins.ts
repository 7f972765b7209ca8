import { LOGIN_PATTERN } from '#policy/fields.ts';

const LOGIN = new RegExp(`^${LOGIN_PATTERN}$`);

/** The login that a login or an address stands for, if the site's mail domains tell. */
export function loginOf(entry: string, mailDomains: readonly string[] = []): string | undefined {
  const [name = '', domain] = entry.toLowerCase().split('@');
  const isOurs = domain === undefined || mailDomains.some((known) => known.toLowerCase() === domain);
  return isOurs && LOGIN.test(name) ? name : undefined;
}
