import { randomUUID } from 'node:crypto';
import type { tokenOperations } from '#api/accounts/tokens.ts';
import type { BackendParts } from '#shared/backend.ts';
import type { Handlers } from '#shared/http/implement.ts';
import { invalid, notFound } from '#shared/problem.ts';
import { newToken } from '#shared/tokens.ts';
import { recordDeed } from '../changes.ts';
import type { Tables } from '../tables.ts';
import { callerOf, hashOf } from './store.ts';

export const tokenHandlers = ({ db }: BackendParts<Tables>): Handlers<typeof tokenOperations> => ({
  async 'POST /v1/tokens'({ body: { role, user, name }, origin }) {
    if ((role === 'user') !== (user !== undefined)) {
      throw invalid([{ path: 'user', message: 'is required for the role user, and for no other' }]);
    }
    const [id, token, login] = [randomUUID(), newToken(), user?.toLowerCase() ?? null];
    await db.transaction().execute(async (trx) => {
      await trx
        .insertInto('token')
        .values({ id, hash: hashOf(token), role, login, name: login ?? name ?? role })
        .execute();
      await recordDeed(trx, origin, { action: 'token.issue', subject: id, details: { role } });
    });
    return { id, token };
  },

  'DELETE /v1/tokens/{id}': ({ params: { id }, origin }) =>
    db.transaction().execute(async (trx) => {
      const revoked = await trx
        .updateTable('token')
        .set({ revokedAt: new Date() })
        .where('id', '=', id)
        .executeTakeFirst();
      if (revoked.numUpdatedRows === 0n) throw notFound(`There is no token ${id}.`);
      await recordDeed(trx, origin, { action: 'token.revoke', subject: id });
      return null;
    }),

  'POST /internal/callers': async ({ body }) => ({ caller: await callerOf(db, body.token, new Date()) }),
});
