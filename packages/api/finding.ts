import Type, { type Static } from 'typebox';

/** One thing that was checked about a host or a cluster. */
export const Finding = Type.Object({
  subject: Type.String(),
  level: Type.Enum(['ok', 'warning', 'error']),
  detail: Type.String(),
  fix: Type.Optional(Type.String()),
});
export type Finding = Static<typeof Finding>;
