import type { AccountsApi } from '#api/accounts.ts';
import type { Client } from '#api/request.ts';
import { createLinks } from '#services/gateway/web/links.ts';
import { publicOrigin } from '#services/gateway/web/settings.ts';

/** What `bursar up` says about the pages of the gateway at `url`. */
export async function pageNotes(url: string, accounts: Client<AccountsApi>, secret: string): Promise<string[]> {
  const link = await createLinks(accounts, secret, publicOrigin(url)).make(undefined, 'The sign-in link of bursar up.');
  return [`Admin page:    ${link.url}`, '               (signs you in once, within 15 minutes)'];
}
