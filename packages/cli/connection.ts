import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import http, { type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Api } from '#api/api.ts';
import { type Client, type Input, type LooseInput, MUNGE_PAYLOAD, toHttpRequest } from '#api/request.ts';
import { jsonOf, send, unlessRefused } from '#shared/http/send.ts';
import { errorCode, errorMessage, unauthenticated, unavailable } from '#shared/problem.ts';
import { ADMIN_TOKEN_FILE, setting, stateDir, URL_FILE } from '#shared/settings.ts';
import { badInput } from './exit.ts';
import { OwnerCheckingAgent } from './port-owner.ts';

const PATIENCE_MS = 90_000;

export interface Connection {
  call: Client<Api>;
  /** For an answer that is text or a stream, or whose status matters. */
  open<Key extends keyof Api>(key: Key, input?: Input<Key, Api[Key]>): Promise<IncomingMessage>;
  /** Whether the caller is known by their login, and so is on the cluster itself. */
  isOnLoginNode: boolean;
}

/** Where `bursar up` on this machine listens, and its admin token. That token is sent nowhere else. */
function localBursar(): { url: string; token: string } {
  const read = (name: string): string => readFileSync(join(stateDir(), name), 'utf8').trim();
  try {
    return { url: read(URL_FILE), token: read(ADMIN_TOKEN_FILE) };
  } catch {
    throw badInput(
      `Set BURSAR_URL to Bursar's address, or BURSAR_DIR to the directory of a "bursar up" on this machine.`,
    );
  }
}

async function mungeCredential(socket: string, timeout: number): Promise<string> {
  try {
    const { stdout } = await promisify(execFile)('munge', [`--socket=${socket}`, `--string=${MUNGE_PAYLOAD}`], {
      timeout,
    });
    return stdout.trim();
  } catch {
    throw unavailable(`MUNGE is not answering at ${socket}, so Bursar cannot tell who you are.`);
  }
}

export function connect(patienceMs: number = PATIENCE_MS): Connection {
  const givenUrl = setting('URL');
  const local = givenUrl ? undefined : localBursar();
  const url = givenUrl ?? local?.url ?? '';
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw badInput(`BURSAR_URL must look like https://bursar.example.edu, not ${url}.`);
  const token = setting('TOKEN') ?? local?.token;
  const mungeSocket = setting('MUNGE_SOCKET');
  http.globalAgent = new OwnerCheckingAgent({ keepAlive: true });

  async function authorization(): Promise<string> {
    if (token) return `Bearer ${token}`;
    if (mungeSocket) return `Munge ${await mungeCredential(mungeSocket, patienceMs)}`;
    throw unauthenticated('Set BURSAR_TOKEN to your token, or BURSAR_TOKEN_FILE to a file that holds it.');
  }

  async function open(key: string, input?: LooseInput): Promise<IncomingMessage> {
    const request = toHttpRequest(key, input);
    request.headers.authorization = await authorization();
    const response = await send(url, request, patienceMs).catch((error) => {
      throw unavailable(`Bursar does not answer at ${url} (${errorCode(error) ?? errorMessage(error)}).`);
    });
    if (response.statusCode === 202)
      console.error('Stored, but not yet in effect in every service. It will complete by itself.');
    return unlessRefused(response);
  }

  const call = async (key: string, input?: LooseInput): Promise<unknown> => jsonOf(await open(key, input));
  return { call: call as Client<Api>, open: open as Connection['open'], isOnLoginNode: !token };
}

/** Every item of a list, over all its pages. */
export async function allOf<Item>(
  page: (query: { limit: number; cursor?: string }) => Promise<{ items: Item[]; next: string | null }>,
): Promise<Item[]> {
  const items: Item[] = [];
  for (let cursor: string | undefined; ;) {
    const { items: more, next } = await page({ limit: 1000, cursor });
    items.push(...more);
    if (next === null) return items;
    cursor = next;
  }
}

/** The login given with `--user`, or else the caller's own. */
export async function loginFor({ call }: Connection, user: string | undefined): Promise<string> {
  const login = user ?? (await call('GET /v1/me')).login;
  if (!login) throw badInput("This token is not a person's. Say whom you mean with --user.");
  return login;
}
