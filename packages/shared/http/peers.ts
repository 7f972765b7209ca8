import { randomUUID } from 'node:crypto';
import { Agent, type IncomingMessage, request } from 'node:http';
import { json } from 'node:stream/consumers';
import type { ProblemDocument } from '#api/operation.ts';
import { type Client, type HttpRequest, toHttpRequest } from '#api/request.ts';
import { Problem } from '../problem.ts';
import { CALLER_HEADER, REQUEST_ID_HEADER, SYSTEM, signCaller } from './caller.ts';
import { inTurn } from './replicas.ts';

const TIMEOUT_MS = 30_000;
const agent = new Agent({ keepAlive: true, timeout: TIMEOUT_MS });

function send(address: string, { method, path, headers, body }: HttpRequest): Promise<IncomingMessage> {
  const isSocket = address.startsWith('/');
  const options = { method, path, headers, agent, signal: AbortSignal.timeout(TIMEOUT_MS) };
  return new Promise((resolve, reject) => {
    const outgoing = isSocket
      ? request({ ...options, socketPath: address }, resolve)
      : request(address, options, resolve);
    outgoing.on('error', reject).end(body);
  });
}

/** Calls another service directly, as Bursar itself. A refusal is thrown as the same problem. */
export function peerClient<Ops>(addresses: string, secret: string): Client<Ops> {
  const withReplica = inTurn(addresses.split(','));
  const call = async (key: string, input: Parameters<typeof toHttpRequest>[1]): Promise<unknown> => {
    const outgoing = toHttpRequest(key, input);
    const headers = {
      [REQUEST_ID_HEADER]: randomUUID(),
      ...outgoing.headers,
      [CALLER_HEADER]: signCaller(secret, SYSTEM),
    };
    const response = await withReplica((address) => send(address, { ...outgoing, headers }));
    const { statusCode = 500 } = response;
    if (statusCode === 204) {
      response.resume();
      return null;
    }
    const answer = await json(response);
    if (statusCode < 400) return answer;
    const {
      type: _type,
      title: _title,
      requestId: _requestId,
      status,
      code,
      detail,
      ...facts
    } = answer as ProblemDocument;
    throw new Problem(status, code, detail, facts);
  };
  return call as Client<Ops>;
}
