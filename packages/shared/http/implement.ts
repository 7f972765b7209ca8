import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import type { FastifyBaseLogger, FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import Type from 'typebox';
import type { AnswerOf, BodyOf, Operation, Operations, ParamsOf, QueryOf } from '#api/operation.ts';
import { splitKey } from '#api/request.ts';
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
  reply: FastifyReply;
}

type Answer<O> = O extends { produces: string } ? string | Readable : AnswerOf<O>;

/** One handler for each operation: a missing one is a compile error. */
export type Handlers<Ops> = { [Key in keyof Ops]: (call: Call<Key, Ops[Key]>) => Promise<Answer<Ops[Key]>> };

/** Says who is calling, or throws. It runs before the body is read. */
export type Identify = (request: FastifyRequest, operation: Operation) => Caller | null | Promise<Caller | null>;

declare module 'fastify' {
  interface FastifyRequest {
    caller: Caller | null;
  }
  interface FastifyContextConfig {
    operation?: Operation;
  }
}

const NoQuery = Closed({});
const AnyParams = Type.Object({});

/** An operation's key as Fastify wants it. */
export function routeOf(key: string): { method: string; url: string } {
  const { method, path } = splitKey(key);
  return { method, url: path.replace(/\{(\w+)\}/g, ':$1') };
}

/** Logins and tags are lower case wherever they are stored, and people type them as they like. */
export function paramsOf(request: FastifyRequest): Record<string, string> {
  const params = { ...(request.params as Record<string, string>) };
  if (params.login) params.login = params.login.toLowerCase();
  if (params.tag) params.tag = params.tag.toLowerCase();
  return params;
}

function bodyOf({ body, headers }: FastifyRequest, operation: Operation): unknown {
  if (operation.body === undefined) return undefined;
  const bytes = body instanceof Uint8Array ? body : new Uint8Array();
  if (operation.body === 'bytes') return bytes;
  // YAML also reads JSON, so a client that names no type is understood either way.
  const document =
    bytes.length > 0 ? parseDocument(bytes, headers['content-type']?.includes('json') ? 'json' : 'yaml') : {};
  return operation.checksOwnBody ? document : validated(operation.body, document);
}

function callOf(request: FastifyRequest, reply: FastifyReply, operation: Operation): object {
  const { headers, caller, log, id: requestId } = request;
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

/** Serves declared operations with their handlers. */
export function implement<Ops extends Operations>(
  app: FastifyInstance,
  operations: Ops,
  handlers: NoInfer<Handlers<Ops>>,
  identify: Identify,
): void {
  if (!app.hasRequestDecorator('caller')) app.decorateRequest('caller', null);
  for (const [key, operation] of Object.entries<Operation>(operations)) {
    const handler = handlers[key as keyof Ops] as (call: object) => Promise<unknown>;
    const status = Math.min(...Object.keys(operation.response).map(Number));
    app.route({
      ...routeOf(key),
      // The schema also filters the answer, so a field that is not declared cannot leak.
      schema: operation.produces ? {} : { response: operation.response },
      config: { operation },
      async onRequest(request) {
        request.caller = await identify(request, operation);
      },
      async handler(request, reply) {
        const call = callOf(request, reply, operation);
        reply.code(status);
        if (operation.produces) reply.type(`${operation.produces}; charset=utf-8`);
        return reply.send((await handler(call)) ?? undefined);
      },
    });
  }
}
