import type { IncomingHttpHeaders } from 'node:http';
import type { FastifyBaseLogger, FastifyReply } from 'fastify';
import Type from 'typebox';
import type { BodyOf, Operation, ParamsOf, QueryOf } from '#api/operation.ts';
import { Closed } from '#policy/fields.ts';
import { parseDocument } from '../documents/parse.ts';
import { fieldErrors, queryErrors, validated } from '../documents/validate.ts';
import { invalid } from '../problem.ts';
import type { Caller, Origin } from './caller.ts';

/** A checked request, as a handler sees it. */
export interface Call<Key = string, O = Operation> {
  params: ParamsOf<Key>;
  query: QueryOf<O>;
  body: O extends { checksOwnBody: true } ? unknown : BodyOf<O>;
  headers: IncomingHttpHeaders;
  caller: O extends { allow: 'public' } ? Caller | null : Caller;
  origin: Origin;
  log: FastifyBaseLogger;
  /** For a status other than the operation's lowest, or a header. */
  reply: O extends { bundled: true } ? { code(status: number): unknown } : FastifyReply;
}

/** A request before it is checked, whether it came alone or in a bundle. */
export interface Arrival {
  id: string;
  caller: Caller | null;
  params: unknown;
  query: unknown;
  headers: IncomingHttpHeaders;
  body: unknown;
}

const NoQuery = Closed({});
const AnyParams = Type.Object({});

/** Logins and tags are lower case wherever they are stored, and people type them as they like. */
export function paramsOf(request: Pick<Arrival, 'params'>): Record<string, string> {
  const params = { ...(request.params as Record<string, string>) };
  if (params.login) params.login = params.login.toLowerCase();
  if (params.tag) params.tag = params.tag.toLowerCase();
  return params;
}

function bodyOf({ body, headers }: Arrival, operation: Operation): unknown {
  if (operation.body === undefined) return undefined;
  const bytes = body instanceof Uint8Array ? body : new Uint8Array();
  if (operation.body === 'bytes') return bytes;
  // YAML also reads JSON, so a client that names no type is understood either way.
  const document =
    bytes.length > 0 ? parseDocument(bytes, headers['content-type']?.includes('json') ? 'json' : 'yaml') : {};
  return operation.checksOwnBody ? document : validated(operation.body, document);
}

/** Checks a request against its operation. */
export function callOf(request: Arrival, operation: Operation, log: FastifyBaseLogger, reply: object): object {
  const { headers, caller, id: requestId } = request;
  const params = paramsOf(request);
  const query: { reason?: string } = { ...(request.query as object) };
  const errors = [
    ...fieldErrors(AnyParams, params),
    ...queryErrors(operation.query ?? NoQuery, query),
    ...(operation.headers ? fieldErrors(operation.headers, headers) : []),
  ];
  if (errors.length > 0) throw invalid(errors);
  const origin: Origin = { requestId, actor: caller?.name ?? 'anonymous', reason: query.reason ?? null };
  return { params, query, body: bodyOf(request, operation), headers, caller, origin, log, reply };
}

export const usualStatus = ({ response }: Operation): number => Math.min(...Object.keys(response).map(Number));
