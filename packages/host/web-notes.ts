import type { AccountsApi } from '#api/accounts.ts';
import type { AnswerOf } from '#api/operation.ts';
import { type Client, toHttpRequest } from '#api/request.ts';
import type { WebApi } from '#api/web.ts';
import { createLinks } from '#services/gateway/web/links.ts';
import { publicOrigin } from '#services/gateway/web/settings.ts';

/** What `bursar up` says about the pages. */
export async function webNotes(url: string, adminToken: string): Promise<string[]> {
  const { path, ...request } = toHttpRequest('POST /v1/sign-in/links', {
    body: {},
    headers: { authorization: `Bearer ${adminToken}` },
  });
  const response = await fetch(url + path, request);
  // The admin token may have been revoked, which is no reason not to start.
  if (!response.ok) return [`Pages:         ${url}`];
  const link = (await response.json()) as AnswerOf<WebApi['POST /v1/sign-in/links']>;
  return [`Admin page:    ${link.url}`, '               (signs you in once, within 15 minutes)'];
}

/** What `bursar up` says about the pages of the gateway at `url`. */
export async function pageNotes(url: string, accounts: Client<AccountsApi>, secret: string): Promise<string[]> {
  const link = await createLinks(accounts, secret, publicOrigin(url)).make(undefined, 'The sign-in link of bursar up.');
  return [`Admin page:    ${link.url}`, '               (signs you in once, within 15 minutes)'];
}
