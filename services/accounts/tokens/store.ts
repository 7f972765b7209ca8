import { createHash, randomUUID } from 'node:crypto';
import { type RawBuilder, sql } from 'kysely';
import type { TokenView } from '#api/accounts/tokens.ts';
import type { Role } from '#api/operation.ts';
import type { Origin } from '#shared/http/caller.ts';
import { newToken } from '#shared/tokens.ts';
import { recordDeed } from '../changes.ts';
import type { Db, Token } from '../tables.ts';

/** Tokens are 256 random bits, so a fast hash is enough. */
export const hashOf = (token: string): string => createHash('sha256').update(token).digest('hex');

export const isValidAt = (now: Date): RawBuilder<boolean> =>
  sql<boolean>`token.revoked_at is null and coalesce(token.expires_at > ${now}, true)`;

export const viewOf = ({ id, role, name, login, createdAt, expiresAt }: Token): TokenView => ({
  id,
  role,
  name,
  user: login,
  createdAt: createdAt.toISOString(),
  expiresAt: expiresAt?.toISOString() ?? null,
});

/** Makes the host's admin token valid. A new one replaces the last, and a revoked one stays revoked. */
export async function registerAdminToken(db: Db, token: string): Promise<void> {
  const hash = hashOf(token);
  await db
    .insertInto('token')
    .values({ id: 'admin', hash, role: 'admin', name: 'admin' })
    .onConflict((conflict) =>
      conflict
        .column('id')
        .doUpdateSet({ hash, revokedAt: null, createdAt: sql`now()` })
        .where('token.hash', '<>', hash),
    )
    .execute();
}

export interface TokenGrant {
  role: Role;
  name: string;
  login: string | null;
  isPersonal: boolean;
  expiresAt: Date | null;
}

export function issueToken(db: Db, grant: TokenGrant, origin: Origin): Promise<TokenView & { token: string }> {
  const token = newToken();
  return db.transaction().execute(async (trx) => {
    const stored = await trx
      .insertInto('token')
      .values({ ...grant, id: randomUUID(), hash: hashOf(token) })
      .returningAll()
      .executeTakeFirstOrThrow();
    const { id, role, name, user, expiresAt } = viewOf(stored);
    await recordDeed(trx, origin, { action: 'token.issue', subject: id, details: { role, name, user, expiresAt } });
    return { ...viewOf(stored), token };
  });
}

/** Every sign-in to the pages leaves an expired token behind. */
export async function dropExpiredTokens(db: Db, now: Date): Promise<void> {
  await db.deleteFrom('token').where('expiresAt', '<', now).execute();
}
