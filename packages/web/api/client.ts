import type { Api } from '#api/api.ts';
import type { AnswerOf, ProblemDocument } from '#api/operation.ts';
import { type Client, type Input, toHttpRequest } from '#api/request.ts';
import { sessionKey } from './session-key.ts';

export type Answer<Key extends keyof Api> = AnswerOf<Api[Key]>;
export type ListKey = { [Key in keyof Api]: Answer<Key> extends { items: unknown[] } ? Key : never }[keyof Api];
export type Item<Key extends keyof Api> = Answer<Key> extends { items: (infer Each)[] } ? Each : never;
export type InputOf<Key extends keyof Api> = Input<Key, Api[Key]>;

const TIMEOUT_MS = 65_000;
const LARGEST_PAGE = 1000;

/** A refusal, or no answer at all. Its message is written for people. */
export class ApiError extends Error {
  readonly problem: Partial<ProblemDocument>;

  constructor(problem: Partial<ProblemDocument>) {
    super(problem.detail ?? 'Bursar does not answer. Check your connection, and try again.');
    this.problem = problem;
  }
}

type LooseInput = Parameters<typeof toHttpRequest>[1];

const isJson = ({ headers }: Response): boolean => headers.get('content-type')?.includes('json') ?? false;

async function send(operation: string, input: LooseInput): Promise<Response> {
  const { path, method, headers, body } = toHttpRequest(operation, input);
  const key = sessionKey.get();
  const response = await fetch(path, {
    method,
    headers: { ...headers, ...(key && { 'bursar-session-key': key }) },
    body: body as BodyInit | undefined,
    cache: 'no-store',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => Promise.reject(new ApiError({})));

  if (response.ok) return response;
  const error = new ApiError(isJson(response) ? await response.json() : {});
  if (error.problem.code === 'unauthenticated' && key === sessionKey.get()) sessionKey.set(null);
  throw error;
}

async function call(operation: string, input: LooseInput): Promise<unknown> {
  const text = await (await send(operation, input)).text();
  return text ? JSON.parse(text) : null;
}

export const api = call as Client<Api>;

/** For the answers that are not JSON, and may be large. */
export const apiResponse = <Key extends keyof Api>(key: Key, input: InputOf<Key>): Promise<Response> =>
  send(key, input);

export interface Page<Each> {
  items: Each[];
  next: string | null;
}

export const listPage = <Key extends ListKey>(
  key: Key,
  input: InputOf<Key> | undefined,
  page: { limit: number; cursor?: string },
): Promise<Page<Item<Key>>> => call(key, { ...input, query: { ...input?.query, ...page } }) as Promise<Page<Item<Key>>>;

/** Every item of a list, for the tables that are searched and sorted in the browser. */
export async function listAll<Key extends ListKey>(key: Key, input?: InputOf<Key>): Promise<Item<Key>[]> {
  const items: Item<Key>[] = [];
  let cursor: string | undefined;
  do {
    const page = await listPage(key, input, { limit: LARGEST_PAGE, cursor });
    items.push(...page.items);
    cursor = page.next ?? undefined;
  } while (cursor);
  return items;
}

/** For a `catch` where "there is none" is an ordinary answer. */
export function orNone(error: unknown): null {
  if (error instanceof ApiError && error.problem.status === 404) return null;
  throw error;
}
