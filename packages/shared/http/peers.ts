import { randomUUID } from 'node:crypto';
import { type Client, type LooseInput, toHttpRequest } from '#api/request.ts';
import { CALLER_HEADER, REQUEST_ID_HEADER, SYSTEM, signCaller } from './caller.ts';
import { inTurn } from './replicas.ts';
import { jsonOf, send, unlessRefused } from './send.ts';

const TIMEOUT_MS = 30_000;

/** Calls another service directly, as Bursar itself. A refusal is thrown as the same problem. */
export function peerClient<Ops>(addresses: string, secret: string): Client<Ops> {
  const withReplica = inTurn(addresses.split(','));
  const call = async (key: string, input?: LooseInput): Promise<unknown> => {
    const request = toHttpRequest(key, input);
    const headers = {
      [REQUEST_ID_HEADER]: randomUUID(),
      ...request.headers,
      [CALLER_HEADER]: signCaller(secret, SYSTEM),
    };
    const response = await withReplica((address) => send(address, { ...request, headers }, TIMEOUT_MS));
    return jsonOf(await unlessRefused(response));
  };
  return call as Client<Ops>;
}
