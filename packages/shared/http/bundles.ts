import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Operation, Operations } from '#api/operation.ts';
import { type Arrival, callOf, usualStatus } from './call.ts';
import { problemAnswer } from './errors.ts';
import type { Handlers } from './implement.ts';

/*
 * On a deadline night the hop from the gateway costs more than a budget check does. So requests to a `bundled`
 * operation that have gathered at the gateway travel as one: a JSON list there, and a line for each answer back.
 */

export const BUNDLE_PATH = '/internal/bundle';

export interface BundledRequest extends Arrival {
  key: string;
  /** Base64. */
  body: string | undefined;
}

export interface BundledAnswer {
  status: number;
  json: string;
}

const lineOf = ({ status, json }: BundledAnswer): string => `${status}${json}`;

export const answersIn = (text: string): BundledAnswer[] =>
  text.split('\n').map((line) => ({ status: Number(line.slice(0, 3)), json: line.slice(3) }));

/** Answers each request of a bundle as its own route would. `mustBeSigned` throws unless the gateway sent it. */
export function serveBundles<Ops extends Operations>(
  app: FastifyInstance,
  operations: Ops,
  handlers: NoInfer<Handlers<Ops>>,
  mustBeSigned: (request: FastifyRequest) => unknown,
): void {
  async function answer(request: BundledRequest, reply: FastifyReply): Promise<BundledAnswer> {
    try {
      const operation = operations[request.key as keyof Ops] as Operation;
      const handler = handlers[request.key as keyof Ops] as (call: object) => Promise<Record<string, unknown>>;
      let status = usualStatus(operation);
      const body = request.body && Buffer.from(request.body, 'base64');
      const data = await handler(
        callOf({ ...request, body }, operation, app.log, { code: (code: number) => (status = code) }),
      );
      return {
        status,
        json: String(reply.serializeInput(data, operation.response[status] as Record<string, unknown>)),
      };
    } catch (error) {
      return problemAnswer(error, request.id, app.log.child({ requestId: request.id }));
    }
  }

  app.post(BUNDLE_PATH, { onRequest: async (request) => void mustBeSigned(request) }, async (request, reply) => {
    const requests: BundledRequest[] = JSON.parse(String(request.body));
    return (await Promise.all(requests.map((each) => answer(each, reply)))).map(lineOf).join('\n');
  });
}
