import type { BundledAnswer, BundledRequest } from '#shared/http/bundles.ts';

const MAX_IN_BUNDLE = 128;

export type SendBundle = (requests: BundledRequest[]) => Promise<BundledAnswer[]>;

/** Sends together the requests that arrive in one turn of the event loop. None waits for a timer or an earlier bundle. */
export function bundler(send: SendBundle): (request: BundledRequest) => Promise<BundledAnswer> {
  let open: { requests: BundledRequest[]; answers: Promise<BundledAnswer[]> } | undefined;
  return async (request) => {
    if (!open || open.requests.length === MAX_IN_BUNDLE) {
      const requests: BundledRequest[] = [];
      const closed = new Promise<void>((resolve) => setImmediate(resolve)).then(() => {
        if (open?.requests === requests) open = undefined;
      });
      open = { requests, answers: closed.then(() => send(requests)) };
    }
    const index = open.requests.push(request) - 1;
    return (await open.answers)[index] as BundledAnswer;
  };
}
