import Type, { type Static, type TObject, type TSchema } from 'typebox';
import { Nullable } from '#policy/fields.ts';

export const ROLES = ['admin', 'provisioner', 'spawner', 'monitor', 'node', 'user'] as const;
export type Role = (typeof ROLES)[number];

/**
 * Who may call an operation besides an admin. The gateway enforces it.
 * - a role: anyone with it. For `user`, the handler must narrow the call to the caller's own things.
 * - `self`: the user whose login is the path's `{login}`.
 * - `ta`: a user who is a TA of the path's `{tag}`.
 */
export type Grant = Exclude<Role, 'admin'> | 'self' | 'ta';

export interface Operation {
  summary: string;
  description?: string;
  /** `public` needs no token. `services` is for calls between services, and the gateway has no route to it. */
  allow: readonly Grant[] | 'public' | 'services';
  query?: TObject;
  headers?: TObject;
  /** A schema for JSON or YAML, or `bytes` for a file of any type. */
  body?: TSchema | 'bytes';
  /** The handler gets the body unchecked, so that it can report its own findings together with the schema's. */
  checksOwnBody?: true;
  /** Called so often that the gateway sends requests to its service in bundles. It answers JSON, with no headers. */
  bundled?: true;
  /** Answers by status. The lowest is the default. */
  response: Readonly<Record<number, TSchema>>;
  /** The media type, where it is not JSON. The handler then returns text or a stream. */
  produces?: string;
}

/** Operations by `METHOD /path/{parameter}`. One declaration gives routing, access, validation, types and OpenAPI. */
export type Operations = Readonly<Record<`${'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'} /${string}`, Operation>>;

export const operations = <const O extends Operations>(declared: O): O => declared;

type ParameterNames<Key> = Key extends `${string}{${infer Name}}${infer Rest}` ? Name | ParameterNames<Rest> : never;
export type ParamsOf<Key> = Record<ParameterNames<Key>, string>;
export type QueryOf<O> = O extends { query: infer Q extends TSchema } ? Static<Q> : Record<string, never>;
export type BodyOf<O> = O extends { body: infer B }
  ? B extends 'bytes'
    ? Uint8Array
    : B extends TSchema
      ? Static<B>
      : never
  : undefined;
export type AnswerOf<O> = O extends { response: Record<number, infer R> }
  ? R extends TSchema
    ? Static<R>
    : never
  : never;

export const NoContent = Type.Null({ description: 'Done.' });

export const dryRun = Type.Optional(Type.Boolean({ description: 'Answer as usual and change nothing.' }));
export const reason = Type.Optional(Type.String({ maxLength: 1000, description: 'Why, for the audit log.' }));

export const idempotencyHeader = Type.Object({
  'idempotency-key': Type.Optional(
    Type.String({
      minLength: 1,
      maxLength: 255,
      description: 'Repeating a call with the same key repeats its answer.',
    }),
  ),
});

export const pageQuery = {
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 1000, description: '100 unless given.' })),
  cursor: Type.Optional(Type.String({ maxLength: 500, description: "The previous page's `next`." })),
};

const next = Nullable(Type.String());
export const Page = <T extends TSchema>(item: T): TObject<{ items: Type.TArray<T>; next: typeof next }> =>
  Type.Object({ items: Type.Array(item), next });

export const ProblemDocument = Type.Object(
  {
    type: Type.String(),
    title: Type.String(),
    status: Type.Integer(),
    code: Type.String({ description: 'Stable; meant for programs.' }),
    detail: Type.String({ description: 'What happened and what to do next; meant for people.' }),
    requestId: Type.String(),
    errors: Type.Optional(Type.Array(Type.Object({ path: Type.String(), message: Type.String() }))),
  },
  { additionalProperties: true, description: 'An RFC 9457 problem. Further members give the numbers behind it.' },
);
export type ProblemDocument = Static<typeof ProblemDocument>;
