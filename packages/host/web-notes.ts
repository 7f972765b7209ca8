import type { AnswerOf } from '#api/operation.ts';
import { toHttpRequest } from '#api/request.ts';
import type { WebApi } from '#api/web.ts';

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
