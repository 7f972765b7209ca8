import type { Grant } from '#api/operation.ts';
import type { Caller } from '#shared/http/caller.ts';

const WHO: Record<Grant, string> = {
  provisioner: 'a provisioner',
  spawner: 'a spawner',
  monitor: 'a monitor',
  node: 'a cluster node',
  user: 'a user',
  self: 'the person it is about',
  ta: "the course's TAs",
};

export function isAllowed(grants: readonly Grant[], caller: Caller, params: Record<string, string>): boolean {
  if (caller.role === 'admin') return true;
  return grants.some((grant) => {
    if (grant === 'self') return caller.login === params.login;
    if (grant === 'ta') return caller.taOf.some(({ tag }) => tag === params.tag);
    return grant === caller.role;
  });
}

export function whoMay(grants: readonly Grant[]): string {
  const names = new Intl.ListFormat('en', { type: 'disjunction' }).format([
    'an admin',
    ...grants.map((grant) => WHO[grant]),
  ]);
  return `Only ${names} may call this.`;
}
