import type { FastifyInstance } from 'fastify';
import type { AccountsApi } from '#api/accounts.ts';
import type { Client } from '#api/request.ts';
import { webOperations } from '#api/web.ts';
import { implement } from '#shared/http/implement.ts';
import { addressOf } from '#shared/settings.ts';
import type { Callers } from '../callers.ts';
import { serveBundle } from './bundle.ts';
import { createLinks } from './links.ts';
import { publicOrigin, readWebSettings } from './settings.ts';
import { signInHandlers } from './sign-in.ts';

export interface WebOptions extends Callers {
  accounts: Client<AccountsApi>;
  secret: string;
}

/** Serves the pages, and the operations that sign people in to them. */
export async function serveWeb(
  app: FastifyInstance,
  { accounts, secret, identify, forget }: WebOptions,
): Promise<void> {
  const origin = publicOrigin(addressOf('gateway'));
  const links = createLinks(accounts, secret, origin);
  implement(
    app,
    webOperations,
    signInHandlers({ ...(await readWebSettings(origin)), accounts, links, forget }),
    identify,
  );
  await serveBundle(app);
}
