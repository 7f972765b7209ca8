import type { AnswerOf, BodyOf, ParamsOf, QueryOf } from './operation.ts';

// Only types are imported here, so that the command line and the pages can call the API without loading its schemas.

/** What a client gives an operation. */
export interface Input<Key, O> {
  params?: ParamsOf<Key>;
  query?: QueryOf<O>;
  body?: BodyOf<O>;
  headers?: Record<string, string>;
}

export type Client<Ops> = <Key extends keyof Ops & string>(
  key: Key,
  input?: Input<Key, Ops[Key]>,
) => Promise<AnswerOf<Ops[Key]>>;

export interface HttpRequest {
  method: string;
  path: string;
  headers: Record<string, string>;
  body: string | Uint8Array | undefined;
}

export interface LooseInput {
  params?: Record<string, string>;
  query?: object;
  body?: unknown;
  headers?: Record<string, string>;
}

export function splitKey(key: string): { method: string; path: string } {
  const [method = '', path = ''] = key.split(' ');
  return { method, path };
}

export function toHttpRequest(key: string, { params = {}, query = {}, body, headers }: LooseInput = {}): HttpRequest {
  const { method, path } = splitKey(key);
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    for (const each of [value ?? []].flat()) search.append(name, String(each));
  }
  const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(params[name] ?? ''));
  const isFile = body instanceof Uint8Array;
  const type = isFile ? 'application/octet-stream' : 'application/json';
  return {
    method,
    path: search.size > 0 ? `${filled}?${search}` : filled,
    headers: { ...(body !== undefined && { 'content-type': type }), ...headers },
    body: isFile ? body : JSON.stringify(body),
  };
}

/** What a MUNGE credential for Bursar carries. It is sent as `Authorization: Munge CREDENTIAL`. */
export const MUNGE_PAYLOAD = 'bursar';
