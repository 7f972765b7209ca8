import type { FastifyInstance } from 'fastify';
import type { AccountsApi } from '#api/accounts.ts';
import type { Client } from '#api/request.ts';
import type { Callers } from '../callers.ts';

export interface WebOptions extends Callers {
  accounts: Client<AccountsApi>;
  secret: string;
}

export async function serveWeb(_app: FastifyInstance, _options: WebOptions): Promise<void> {}
