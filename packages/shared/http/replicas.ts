import { errorCode } from '../problem.ts';

/** With these, the request never reached the service, so another replica can have it even if it is a write. */
const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOENT', 'ENOTFOUND', 'EAI_AGAIN', 'EHOSTUNREACH', 'UND_ERR_CONNECT_TIMEOUT'];

export type TryReplicas<Replica> = <Answer>(send: (replica: Replica) => Promise<Answer>) => Promise<Answer>;

/** Takes a service's replicas in turn, passing over those that cannot be reached. */
export function inTurn<Replica>(replicas: readonly Replica[]): TryReplicas<Replica> {
  let turn = 0;
  return async (send) => {
    const first = turn++;
    for (let tried = 1; ; tried++) {
      try {
        return await send(replicas[(first + tried) % replicas.length] as Replica);
      } catch (error) {
        if (tried === replicas.length || !NEVER_CONNECTED.includes(errorCode(error) ?? '')) throw error;
      }
    }
  };
}
